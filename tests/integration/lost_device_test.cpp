// What goes on, and what becomes an error, when a device is lost.

#include "support/helpers.hpp"
#include "support/stderr_capture.hpp"

#include <yoke/scheduler.hpp>

#include <random>

namespace yoke::test {
namespace {

using sim::Operation;

/// Sim devices, of which the first can be lost.
struct LostDevice : testing::Test {
    Config with_devices(std::size_t cpus, std::size_t devices, std::size_t memory = 64 * mib) {
        return machine_with(cpus,
                            {.devices = devices, .memory = memory, .loses = [this](Operation, std::size_t device) {
                                 return device == 0 && is_doomed;
                             }});
    }

    /// Loses it, and has the runtime notice.
    void lose(Runtime& rt) {
        is_doomed = true;
        EXPECT_TRUE(throws<DeviceLost>([&] { rt.async(nothing, Name{"probe"}, on_device(rt)).get(); },
                                       {"'probe'", "sim 0 is lost", "no other worker"}));
    }

    StderrCapture errors;
    std::atomic<bool> is_doomed{false};
    Gate gate;
};

/// Gives the first device every task that it can run, and the others what is left.
class FirstDevice final : public Scheduler {
public:
    FirstDevice(Machine& machine, bool asks) : machine_{&machine}, asks_{asks} {}

    Route push(Task task, std::optional<WorkerId> /*origin*/) override {
        const auto workers = machine_->workers();
        const WorkerId first = std::ranges::find_if(workers, &WorkerInfo::is_device)->id;
        if ((!asks_ && !task.is_restricted()) || machine_->can_run(task, first)) return Route::hand_to(first);
        const auto is_capable = [&](const WorkerInfo& worker) { return machine_->can_run(task, worker.id); };
        return Route::hand_to(std::ranges::find_if(workers, is_capable)->id);
    }
    Task pop(WorkerId /*worker*/) override { return {}; }

private:
    Machine* machine_;
    bool asks_;
};

Config preferring_the_first(Config config, bool asks = true) {
    config.make_scheduler = [asks](Machine& machine) { return std::make_unique<FirstDevice>(machine, asks); };
    return config;
}

TEST_F(LostDevice, DataThatWasOnlyThereIsAnErrorUntilItIsOverwritten) {
    Runtime rt{with_devices(1, 2)};
    const auto only_there = rt.scalar<int>();
    const auto on_the_host = rt.scalar<int>();
    const auto on_a_peer = rt.scalar<int>();
    for (const auto& x : {only_there, on_the_host, on_a_peer}) rt.submit(set, 7, write(x), on_device(rt));
    EXPECT_EQ(value_of(rt, on_the_host), 7);
    rt.submit(nothing, read(on_a_peer), on_device(rt, 1));
    rt.wait();

    lose(rt);
    EXPECT_NO_THROW(rt.wait()) << "nobody has asked for the data yet";
    EXPECT_EQ(value_of(rt, on_the_host), 7);
    EXPECT_EQ(value_of(rt, on_a_peer), 7);
    EXPECT_THROW(rt.wait(only_there), DeviceLost);
    EXPECT_TRUE(throws<DeviceLost>([&] { value_of(rt, only_there); }, {"sim 0 is lost"}));
    for (const OnWorker worker : {OnWorker{0}, on_device(rt, 1)})
        EXPECT_THROW(rt.async(add, 1, read_write(only_there), worker).get(), DeviceLost);

    rt.submit(set, 8, write(only_there));
    EXPECT_EQ(value_of(rt, only_there), 8);
    EXPECT_TRUE(errors.contains("yoke: sim 0 is lost"));
}

TEST_F(LostDevice, IsNoticedByAnyCopyOrAllocation) {
    for (const WorkerId reader : {0U, 1U, 2U}) {
        is_doomed = false;
        Runtime rt{with_devices(1, 2)};
        const auto x = rt.scalar<int>();
        rt.async(set, 7, write(x), reader == 1 ? OnWorker{0} : on_device(rt)).wait();
        is_doomed = true;
        EXPECT_THROW(rt.async(add, 1, read_write(x), OnWorker{reader}).get(), DeviceLost) << reader;
    }
}

TEST_F(LostDevice, WaitDoesNotPassOverBorrowedMemoryThatIsStale) {
    Runtime rt{with_devices(1, 1)};
    std::vector<int> values(8, 1);
    const auto v = rt.borrow(std::span{values});
    rt.async(add_to_all, 1, read_write(v.split(2)[0]), OnWorker{0}).wait();
    rt.async(add_to_all, 1, read_write(v), on_device(rt)).wait();
    lose(rt);
    EXPECT_THROW(rt.wait(), DeviceLost);
    EXPECT_NO_THROW(rt.wait());
    EXPECT_THROW(values_of(rt, v.split(2)[1]), DeviceLost);
    rt.submit(fill, 5, write(v));
    rt.wait();
    EXPECT_EQ(values, std::vector(8, 5));
}

TEST_F(LostDevice, AHalfWrittenOperandIsStartedAfreshElsewhere) {
    for (const std::size_t cpus : {1U, 0U}) {
        is_doomed = false;
        Runtime rt{preferring_the_first(with_devices(cpus, 2))};
        std::vector<int> values(100, 1);
        const auto v = rt.borrow(std::span{values});
        const WorkerId doomed = on_device(rt).worker;
        int ends = 0;
        const auto break_down = [&](std::span<int> xs) {
            add_to_all(1, xs.first(50));
            if (rt.current_worker() != doomed) return add_to_all(1, xs.last(50));
            gate.wait();
            is_doomed = true;
        };
        rt.submit(break_down, read_write(v), OnDone{[&](const std::exception_ptr& error) { ends += error ? 100 : 1; }});
        for (int i = 0; i < 20; ++i) rt.submit(add_to_all, 1, read_write(v));
        const auto on_a_peer = rt.async(sum, read(v), on_device(rt, 1));
        gate.open();
        rt.wait();
        EXPECT_EQ(values, std::vector(100, 22));
        EXPECT_EQ(on_a_peer.get(), 2200);
        EXPECT_EQ(ends, 1);
    }
}

TEST_F(LostDevice, WorkInFlightTakesItsInputsFromAPeer) {
    for (const bool updates : {false, true}) {
        is_doomed = false;
        Runtime rt{preferring_the_first(with_devices(1, 2))};
        const auto x = rt.scalar<int>();
        const auto y = rt.scalar<int>();
        rt.submit(set, 0, write(y), on_device(rt)); // so that the device has its memory
        rt.async(set, 7, write(x), on_device(rt, 1)).wait();
        rt.wait();
        is_doomed = true;
        if (updates) rt.submit(add, 1, read_write(x));
        rt.submit(assign, read(x), write(y));
        rt.submit(set, 0, write(x), on_device(rt, 1));
        EXPECT_EQ(value_of(rt, y), updates ? 8 : 7);
        EXPECT_EQ(value_of(rt, x), 0);
    }
}

TEST_F(LostDevice, APolicyThatKeepsChoosingItStillGetsTheWorkDone) {
    Runtime rt{preferring_the_first(with_devices(2, 1), false)};
    lose(rt);
    const auto x = rt.scalar<int>();
    rt.submit(set, 0, write(x));
    for (int i = 0; i < 100; ++i) rt.submit(add, 1, commute(x));
    EXPECT_NO_THROW(rt.wait());
    EXPECT_EQ(value_of(rt, x), 100);
}

TEST_F(LostDevice, WithNoOtherWorkerTasksFailAndNothingHangs) {
    Runtime rt{with_devices(0, 1)};
    int value = 3;
    const auto x = rt.borrow(value);
    const auto y = rt.scalar<int>();
    is_doomed = true;
    rt.prefetch(x, 0);
    for (int i = 0; i < 2000; ++i) rt.submit(assign, read(x), write(y), Name{"orphan"});
    EXPECT_TRUE(throws<DeviceLost>([&] { rt.wait(); }, {"'orphan'", "no other worker"}));
    EXPECT_EQ(value_of(rt, x), 3);
}

TEST_F(LostDevice, ATaskThatBringsDownDevicesIsMovedOnce) {
    std::array<std::atomic<bool>, 4> broken{};
    Runtime rt{
        machine_with(0, {.devices = 4, .loses = [&](Operation, std::size_t id) { return broken.at(id).load(); }})};
    const auto culprit = rt.async([&] { broken.at(rt.current_worker().value()) = true; });
    EXPECT_TRUE(throws<DeviceLost>([&] { culprit.get(); }, {"cannot be started again"}));
    EXPECT_EQ(std::count(broken.begin(), broken.end(), true), 2);
}

TEST_F(LostDevice, ARecordingGoesOnWithoutIt) {
    Runtime rt{with_devices(0, 2)};
    const auto x = rt.scalar<int>();
    const auto y = rt.scalar<int>();
    rt.submit(set, 0, write(x));
    const Recording step = rt.record([&] {
        rt.submit(add, 1, read_write(x));
        rt.submit(assign, read(x), write(y));
    });
    rt.replay(step);
    EXPECT_EQ(value_of(rt, x), 1);
    lose(rt);
    for (int i = 0; i < 10; ++i) rt.replay(step);
    EXPECT_EQ(value_of(rt, y), 11);
}

/// Random tasks. Those that read only what the host has must succeed; the others may find their inputs lost.
void run_and_lose(Config config, const std::string& policy, unsigned seed) {
    config.scheduler = policy;
    Runtime rt{config};
    std::mt19937 random{seed};
    constexpr std::size_t count = 8;
    std::vector<Scalar<int>> data;
    std::vector<int> expected(count);
    const auto input = rt.scalar<int>();
    *rt.acquire(write(input)) = 1;
    for (std::size_t index = 0; index < count; ++index) *rt.acquire(write(data.emplace_back(rt.scalar<int>()))) = 0;

    std::vector<Future<int>> from_the_host;
    for (int step = 0; step < 100; ++step) {
        const std::size_t to = random() % count;
        const std::size_t from = (to + 1 + random() % (count - 1)) % count;
        const Flops size{random() % 2 == 0 ? 0 : 1e8}; // some are planned ahead
        if (random() % 4 == 0) {
            rt.submit(assign, read(data[from]), write(data[to]), size);
            expected[to] = expected[from];
        } else {
            rt.submit(add, step, read_write(data[to]), size);
            expected[to] += step;
        }
        from_the_host.push_back(rt.async([](const int& x) { return x; }, read(input), size));
    }
    for (const auto& future : from_the_host) EXPECT_EQ(future.get(), 1);
    for (std::size_t index = 0; index < count; ++index) {
        try {
            EXPECT_EQ(value_of(rt, data[index]), expected[index]);
        } catch (const DeviceLost&) {
            *rt.acquire(write(data[index])) = 0;
        }
    }
    try {
        rt.wait();
    } catch (const DeviceLost&) {
        EXPECT_NO_THROW(rt.wait());
    }
}

TEST_F(LostDevice, UnderEveryPolicyWorkGoesOnAndNoResultIsWrong) {
    for (const std::string& policy : policy_names()) {
        for (unsigned seed = 0; seed < 8; ++seed) {
            SCOPED_TRACE(policy + " " + std::to_string(seed));
            std::atomic<unsigned> operations = 0;
            const auto loses = [&](Operation /*operation*/, std::size_t device) {
                return device < 2 && ++operations > 1 + seed * seed;
            };
            // With a CPU to fall back on, the devices are short of memory as well.
            const std::size_t cpus = seed % 2;
            run_and_lose(machine_with(cpus, {.devices = 3, .memory = (cpus == 0 ? 8 : 1) * kib, .loses = loses}),
                         policy, seed);
        }
    }
}

} // namespace
} // namespace yoke::test
