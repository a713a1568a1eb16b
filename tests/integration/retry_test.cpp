// Tasks that run again after a failure.

#include "support/helpers.hpp"

namespace yoke::test {
namespace {

struct Retrying : Anywhere {
    /// Adds 1, but throws halfway until it has been called `failures` times.
    auto flaky(int failures) {
        return [this, failures](std::span<int> xs) {
            add_to_all(1, xs.first(xs.size() / 2));
            if (calls++ < failures) throw Boom{};
            add_to_all(1, xs.subspan(xs.size() / 2));
        };
    }

    std::atomic<int> calls{0};
};
INSTANTIATE_TEST_SUITE_P(On, Retrying, testing::Bool(), Anywhere::name);

TEST_P(Retrying, EachAttemptFindsTheOperandsAsTheFirstDid) {
    const auto v = rt.vector<int>(100);
    rt.write_through(v);
    rt.submit(fill, 1, write(v));
    std::vector<bool> ends;
    rt.submit(flaky(2), read_write(v), Retry{3}, OnDone{[&](const auto& error) { ends.push_back(!error); }});
    rt.submit(add_to_all, 10, read_write(v));
    rt.wait();
    EXPECT_EQ(values_of(rt, v), std::vector(100, 12));
    EXPECT_EQ(calls, 3);
    EXPECT_EQ(ends, std::vector{true});
}

TEST_P(Retrying, TheLastFailureIsTheTasks) {
    const auto v = rt.vector<int>(100);
    rt.submit(fill, 1, write(v));
    rt.submit(Codelet{"flaky", on_cpu(flaky(10))}.with(Retry{2}), read_write(v));
    rt.submit(flaky(0), read_write(v), Retry{2});
    EXPECT_THROW(rt.wait(), Boom);
    EXPECT_EQ(rt.last_failures().size(), 1U);
    EXPECT_THROW(values_of(rt, v), Boom);
    EXPECT_EQ(calls, 3) << "a cancelled task is not retried";

    rt.submit(fill, 1, write(v));
    rt.submit(flaky(4), read_write(v), Retry{1});
    EXPECT_EQ(values_of(rt, v), std::vector(100, 2));
}

TEST_P(Retrying, CountsOnceInAGroupAndInEachReplay) {
    const auto total = rt.scalar<int>();
    reduce_by_sum(rt, total);
    const auto add_twice = [this](int& x) {
        ++x;
        if (++calls % 7 == 0) throw Boom{};
        ++x;
    };
    rt.submit(set, 0, write(total));
    for (int i = 0; i < 20; ++i) rt.submit(add_twice, reduce(total), Retry{30});
    for (int i = 0; i < 20; ++i) rt.submit(add_twice, commute(total), Retry{30});
    const Recording step = rt.record([&] { rt.submit(add_twice, read_write(total), Retry{1}); });
    for (int i = 0; i < 20; ++i) rt.replay(step);
    EXPECT_EQ(value_of(rt, total), 120);
}

TEST_P(Retrying, StopsOnceTheTaskIsCancelled) {
    std::stop_source stop;
    const auto body = [&] {
        if (++calls == 2) stop.request_stop();
        throw Boom{};
    };
    EXPECT_THROW(rt.async(body, Retry{5}, CancelOn{stop.get_token()}).get(), Cancelled);
    EXPECT_EQ(calls, 2);
}

TEST_P(Retrying, IsRefusedIfAnArgumentCouldBeUsedUp) {
    EXPECT_TRUE(throws<UsageError>([&] { rt.submit(nothing, std::string{"moved"}, Retry{1}); }, {"capture"}));
}

TEST(RetryOnADevice, KeepsItsOperandsThroughALoss) {
    std::atomic<int> kernels = 0;
    Runtime rt{machine_with(0, {.devices = 2, .loses = [&](sim::Operation operation, std::size_t /*device*/) {
                                    return operation == sim::Operation::kernel && ++kernels == 6;
                                }})};
    const auto x = rt.scalar<int>();
    *rt.acquire(write(x)) = 0;
    for (int i = 0; i < 5; ++i) rt.submit(add, 1, read_write(x), Retry{1});
    EXPECT_EQ(value_of(rt, x), 5);
}

} // namespace
} // namespace yoke::test
