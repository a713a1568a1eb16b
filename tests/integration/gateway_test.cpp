#include "support/helpers.hpp"

#include <yoke/gateway.hpp>

namespace yoke::test {
namespace {

/// Takes one loan at a time, and has the poll that follows its grant use and end it.
class Courier final : public Gateway, public Loan {
public:
    explicit Courier(Runtime& rt) : Gateway{rt, rt.pinned_allocator<int>().resource()} { open(); }
    Courier(const Courier&) = delete;
    Courier& operator=(const Courier&) = delete;
    ~Courier() override { close(); }

    int& value() { return *reinterpret_cast<int*>(memory().parts[0]); }

    std::function<std::optional<FailureInfo>()> use;
    std::atomic<bool> is_granted{false};
    std::atomic<bool> may_end{true};
    std::atomic<bool> is_unattended{false};

private:
    void granted() noexcept override { is_granted = true; }
    bool poll() noexcept override {
        if (!may_end || !is_granted.exchange(false)) return false;
        end(use());
        return true;
    }
    void unattended() noexcept override { is_unattended = true; }
    [[nodiscard]] std::string describe() const override { return {}; }
};

TEST(Gateway, WorkersPollAndALoanHasItsPlaceAmongTasks) {
    Runtime rt{machine(1)};
    Courier courier{rt};
    const auto x = rt.scalar<int>();
    int seen = 0;
    bool is_done = false;
    courier.use = [&] { return seen = courier.value(), std::nullopt; };
    rt.submit(set, 1, write(x));
    courier.lend(x, Mode::read, courier, {.on_done = [&](const std::exception_ptr& error) { is_done = !error; }});
    rt.submit(set, 2, write(x));
    rt.wait();
    EXPECT_EQ(seen, 1);
    EXPECT_TRUE(is_done);
    EXPECT_FALSE(courier.has_loans());
    EXPECT_TRUE(throws<UsageError>([&] { courier.lend(rt.scalar<int>(), Mode::read, courier, {}); }, {"never"}));
}

TEST(Gateway, ItIsToldWhenTheWorkersStopPolling) {
    Runtime rt{machine(2)};
    Courier courier{rt};
    const auto x = rt.scalar<int>();
    courier.may_end = false;
    courier.use = [] { return std::nullopt; };
    rt.submit(set, 1, write(x));
    courier.lend(x, Mode::read, courier, {});
    EXPECT_TRUE(eventually([&] { return courier.is_unattended.load(); }));
    courier.may_end = true;
    EXPECT_TRUE(eventually([&] { return courier.progress(), !courier.has_loans(); }));
    rt.wait();
}

TEST(Gateway, LentDataGetsItsMemoryLate) {
    Runtime rt{machine(1)};
    Courier courier{rt};
    courier.may_end = false;
    courier.use = [&] { return courier.value() = 7, std::nullopt; };
    {
        const Vector<int> x{courier.create_lent(shape_of(VectorLayout<int>{1}), courier, {}).state()};
        const auto result = rt.async(sum, read(x));
        EXPECT_TRUE(courier.is_granted);
        EXPECT_TRUE(throws<UsageError>([&] { std::ignore = x.split(1); }, {"partitioned"}));
        EXPECT_EQ(allocated_bytes(rt), 0);
        courier.may_end = true;
        EXPECT_TRUE(eventually([&] { return courier.progress(), result.ready(); }));
        EXPECT_EQ(result.get(), 7);
    }
    rt.wait();
    EXPECT_EQ(allocated_bytes(rt), 0);
}

TEST(Gateway, FailuresPassBothWays) {
    Runtime rt{machine(1)};
    Courier courier{rt};
    const auto x = rt.scalar<int>();
    courier.use = [] { return FailureInfo{std::make_exception_ptr(Boom{}), "receive", "afar"}; };
    courier.lend(x, Mode::write, courier, {});
    EXPECT_TRUE(throws<Boom>([&] { rt.wait(); }));

    std::string origin;
    courier.use = [&] { return origin = courier.failure()->worker, std::nullopt; };
    courier.lend(x, Mode::read, courier, {});
    EXPECT_TRUE(throws<Boom>([&] { rt.wait(); }));
    EXPECT_EQ(origin, "afar");
}

TEST(Gateway, DataOnADeviceIsLentFromThereOnRequest) {
    Runtime rt{machine(1, 1)};
    Courier courier{rt};
    const auto x = rt.scalar<int>();
    for (const bool is_direct : {true, false}) {
        std::pair<int, bool> seen;
        courier.use = [&] { return seen = {courier.value(), courier.is_on_device()}, std::nullopt; };
        rt.submit(set, 3, write(x), on_device(rt));
        courier.lend(x, Mode::read, courier, {.device = is_direct ? std::optional{sim::kind} : std::nullopt});
        rt.wait();
        EXPECT_EQ(seen, std::pair(3, is_direct));
        EXPECT_EQ(rt.statistics().downloads, is_direct ? 0 : 1);
    }
}

TEST(Share, DividesThingsAmongProcesses) {
    EXPECT_EQ((Share{2, 3}).first(16), 10);
    EXPECT_EQ((Share{2, 3}).size(16), 6);
    EXPECT_EQ((Share{2, 3}).sharers(16), 1);
    EXPECT_EQ((Share{2, 3}).first(2), 1);
    EXPECT_EQ((Share{0, 3}).size(2), 1);
    EXPECT_EQ((Share{0, 3}).sharers(2), 2);
}

} // namespace
} // namespace yoke::test
