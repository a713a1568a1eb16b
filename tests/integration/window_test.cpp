// The window of pending tasks, and the threads that stand in for tasks which wait.

#include "support/helpers.hpp"

#include <yoke/scheduler.hpp>

namespace yoke::test {
namespace {

TEST(Substitutes, AreAsManyAsTheTasksThatWaitForALaterOne) {
    constexpr int count = 80;
    Config config = machine(1);
    config.scheduler = "eager";
    Runtime rt{config};
    const Tag last = rt.tag();
    std::atomic<int> started = 0;
    std::atomic<int> total = 0;
    const auto body = [&] {
        if (++started == count) last.signal();
        int local = 0;
        rt.submit(set, 1, write(rt.borrow(local)), After{last});
        total += local;
    };
    for (int i = 0; i < count; ++i) rt.submit(body);
    rt.wait();
    EXPECT_EQ(total, count);
}

TEST(Substitutes, StayFewWhileADeviceServesTheTasksThatWait) {
    constexpr int count = 300;
    Runtime rt{machine(1, 1)};
    const Token in_turn = rt.token();
    std::atomic<int> started = 0;
    int served = 0;
    int most_blocked = 0;
    const auto serve = [&](int& /*local*/) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
        most_blocked = std::max(most_blocked, started - served++);
    };
    const auto body = [&] {
        ++started;
        int local = 0;
        rt.submit(serve, write(rt.borrow(local)), write(in_turn), on_device(rt));
    };
    for (int i = 0; i < count; ++i) rt.submit(body, on_host);
    rt.wait();
    EXPECT_EQ(served, count);
    EXPECT_LT(most_blocked, count / 2);
}

Config with_window(std::size_t window) {
    Config config = machine(1);
    config.window = window;
    return config;
}

TEST(Window, SubmitDoesNotWaitForTheBodyBelowIt) {
    Gate gate;
    Runtime rt{with_window(64)};
    const auto task = rt.async([&] { gate.wait(); });
    for (int i = 0; i < 16; ++i) rt.submit(nothing, After{task});
    EXPECT_FALSE(task.ready());
    gate.open();
}

void expect_ever_less_room_behind_a_slow_task(auto... options) {
    Config config = with_window(4);
    config.stall_seconds = 0.01;
    Runtime rt{config};
    const Token chain = rt.token();
    Gate started;
    std::size_t most_pending = 0;
    const auto slow = [&] {
        started.open();
        // As long as 150 prompt yields would take.
        compute_for(std::chrono::milliseconds{300});
        most_pending = rt.pending_tasks();
    };
    const std::jthread other{[&] { rt.submit(slow, write(chain), options...); }};
    started.wait();
    for (int i = 0; i < 1000; ++i) rt.submit(nothing, read_write(chain));
    rt.wait();
    EXPECT_LE(most_pending, 40 * config.window);
}

TEST(Window, YieldsEverLessToATaskThatIsMerelySlow) {
    expect_ever_less_room_behind_a_slow_task();
}

TEST(Window, YieldsEverLessToASlowTaskOnAThreadOfTheProgram) {
    expect_ever_less_room_behind_a_slow_task(Inline{});
}

TEST(Window, TakesBackWhatItHasYielded) {
    constexpr int held_back = 500;
    Runtime rt{patient(with_window(8))};
    const Token chain = rt.token();
    const auto submit_many = [&] {
        std::size_t most_pending = 0;
        for (int i = 0; i < held_back; ++i) {
            rt.submit([] { compute_for(std::chrono::microseconds{50}); }, read_write(chain));
            most_pending = std::max(most_pending, rt.pending_tasks());
        }
        return most_pending;
    };
    rt.pause();
    EXPECT_EQ(submit_many(), held_back);
    rt.resume();
    submit_many();
    EXPECT_LT(submit_many(), held_back / 4);
}

TEST(Window, KeepsItsRoomWhileMoreThanHalfOfItIsStuck) {
    std::atomic<bool> is_all_submitted = false;
    Config config = machine(2);
    config.window = 64;
    Runtime rt{config};
    const auto slow = rt.async([&] { return eventually([&] { return is_all_submitted.load(); }); });
    for (int i = 0; i < 60; ++i) rt.submit(nothing, After{slow});
    for (int i = 0; i < 10'000; ++i) rt.submit(nothing);
    is_all_submitted = true;
    EXPECT_TRUE(slow.get());
}

TEST(Window, YieldsThoughOtherTasksKeepEnding) {
    constexpr int tasks = 64;
    Config config = with_window(8);
    config.stall_seconds = 0.01;
    Runtime rt{config};
    std::atomic<int> count = 0;
    const std::function<void()> monitor = [&] {
        if (count < tasks) rt.submit(monitor, Priority{-1});
    };
    rt.submit(monitor);
    const Tag tag = rt.tag();
    for (int i = 0; i < tasks; ++i) rt.submit([&] { ++count; }, After{tag});
    tag.signal();
    rt.wait();
    EXPECT_EQ(count, tasks);
}

/// Where `submit_all` is called.
struct Submitter : testing::TestWithParam<bool> {
    static std::string name(const testing::TestParamInfo<bool>& in_task) { return in_task.param ? "task" : "program"; }

    static void run(Runtime& rt, const std::function<void()>& submit_all) {
        GetParam() ? rt.submit(submit_all) : submit_all();
        rt.wait();
    }
};
INSTANTIATE_TEST_SUITE_P(In, Submitter, testing::Bool(), Submitter::name);

TEST_P(Submitter, MayHoldAMutexThatItsTasksTake) {
    constexpr int tasks = 5000;
    for (const std::size_t cpus : {1U, 2U}) {
        Config config = machine(cpus);
        config.window = 64;
        config.stall_seconds = 0.05; // for systems that do not say whose mutex a thread waits for
        Runtime rt{config};
        std::mutex mutex;
        int count = 0;
        const auto increment = [&] {
            const std::scoped_lock lock{mutex};
            ++count;
        };
        run(rt, [&] {
            const std::scoped_lock lock{mutex};
            for (int i = 0; i < tasks; ++i) rt.submit(increment);
        });
        EXPECT_EQ(count, tasks);
    }
}

TEST_P(Submitter, MayBeAwaitedByItsTasksForManyWindows) {
    constexpr int tasks = 600;
    Gate gate;
    Config config = with_window(8);
    config.stall_seconds = 0.01;
    Runtime rt{config};
    std::atomic<int> count = 0;
    run(rt, [&] {
        for (int i = 0; i < tasks; ++i) {
            rt.submit([&] {
                gate.wait();
                ++count;
            });
        }
        EXPECT_EQ(count, 0);
        gate.open();
    });
    EXPECT_EQ(count, tasks);
}

TEST_P(Submitter, StaysNearTheWindowOfASingleWorker) {
    constexpr int tasks = 20'000;
    Runtime rt{with_window(512)};
    const auto x = rt.scalar<int>();
    std::size_t most_pending = 0;
    run(rt, [&] {
        rt.submit(set, 0, write(x));
        for (int i = 0; i < tasks; ++i) {
            rt.submit(add, 1, read_write(x));
            most_pending = std::max(most_pending, rt.pending_tasks());
        }
    });
    EXPECT_EQ(value_of(rt, x), tasks);
    EXPECT_LT(most_pending, tasks / 4);
}

TEST(Window, YieldsToACallbackOnADeviceThatNeedsTheSubmittersMutex) {
    constexpr int tasks = 1000;
    Config config = machine(0, 1);
    config.window = 8;
    config.stall_seconds = 0.02;
    Runtime rt{config};
    std::mutex mutex;
    int count = 0;
    const OnDone increment{[&](const std::exception_ptr& /*error*/) {
        const std::scoped_lock lock{mutex};
        ++count;
    }};
    {
        const std::scoped_lock lock{mutex};
        for (int i = 0; i < tasks; ++i) rt.submit(nothing, increment);
    }
    rt.wait();
    EXPECT_EQ(count, tasks);
}

TEST(Window, ATaskThatHasLostItsSeatStillWaitsForItsLocals) {
    Config config = with_window(8);
    config.stall_seconds = 0.05;
    Runtime rt{config};
    std::mutex mutex;
    const auto body = [&] {
        {
            const std::scoped_lock lock{mutex};
            for (int i = 0; i < 1000; ++i) rt.submit([&] { const std::scoped_lock same{mutex}; });
        }
        int local = 0;
        rt.submit(set, 5, write(rt.borrow(local)));
        return local;
    };
    EXPECT_EQ(rt.async(body).get(), 5);
    rt.wait();
}

void expect_a_task_to_end_without_its_seat(Config config) {
    Gate gate;
    config.stall_seconds = 0.01;
    Runtime rt{config};
    const auto body = [&] {
        for (int i = 0; i < 600; ++i) rt.submit([&] { gate.wait(); });
    };
    const auto submitted = rt.async(body);
    EXPECT_TRUE(eventually([&] { return submitted.ready(); }));
    gate.open();
    rt.wait();
}

TEST(Window, ATaskThatHasLostItsSeatEndsWithoutIt) {
    Config config = with_window(8);
    expect_a_task_to_end_without_its_seat(config);
    config.scheduler = "dmda"; // it is told of each task's end
    expect_a_task_to_end_without_its_seat(config);
    config.make_scheduler = find_policy("dmda"); // and now it counts as the program's own
    expect_a_task_to_end_without_its_seat(config);
}

TEST_P(Submitter, MayBeAwaitedByATaskThatSpins) {
    constexpr int tasks = 600;
    Config config = with_window(64);
    config.stall_seconds = 0.01;
    Runtime rt{config};
    std::atomic<bool> is_all_submitted = false;
    std::atomic<int> count = 0;
    run(rt, [&] {
        for (int i = 0; i < tasks; ++i) {
            rt.submit([&] {
                while (!is_all_submitted) {
                }
                count += rt.current_worker() == 0 ? 1 : 0;
            });
        }
        is_all_submitted = true;
    });
    EXPECT_EQ(count, tasks);
}

/// A body on the only worker waits for a local, and a substitute starts another task, which outlasts that wait.
struct SharedWorker : testing::Test {
    enum class Reliance : std::uint8_t { none, asks_first, asks_last, is_pinned };

    static Config impatient() {
        Config config = machine(1);
        config.scheduler = "eager";
        config.stall_seconds = 0.01;
        return config;
    }

    void submit(Reliance reliance, const std::function<void()>& first, const std::function<void()>& last) {
        const auto body = [=, this] {
            EXPECT_TRUE(reliance != Reliance::asks_first || rt.current_worker() == 0);
            first();
            EXPECT_TRUE(reliance != Reliance::asks_last || rt.current_worker() == 0);
            last();
        };
        reliance == Reliance::is_pinned ? rt.submit(body, OnWorker{0}) : rt.submit(body);
    }

    /// Whether the body went on beside the other task. That computes until it does, or for `time`.
    bool overlap(Reliance of_body, Reliance of_other, std::chrono::milliseconds time) {
        std::atomic<bool> is_inside = false;
        std::atomic<bool> has_gone_on = false;
        bool went_beside = false;
        const Tag started = rt.tag();
        const auto other = [&] {
            is_inside = true;
            started.signal();
            const auto end = std::chrono::steady_clock::now() + time;
            while (!has_gone_on && std::chrono::steady_clock::now() < end) {
            }
            is_inside = false;
        };
        const auto wait_for_local = [&] {
            submit(of_other, nothing, other);
            int local = 0;
            rt.submit([](int& /*local*/) {}, write(rt.borrow(local)), After{started}, Inline{});
        };
        submit(of_body, wait_for_local, [&] {
            went_beside = is_inside;
            has_gone_on = true;
        });
        rt.wait();
        return went_beside;
    }

    static constexpr std::chrono::milliseconds a_while{100};
    static constexpr std::chrono::minutes for_ever{1};
    Runtime rt{impatient()};
};

TEST_F(SharedWorker, ABodyGoesOnBesideATaskThatSpinsUnlessBothRelyOnTheWorker) {
    EXPECT_TRUE(overlap(Reliance::none, Reliance::none, for_ever));
    EXPECT_TRUE(overlap(Reliance::none, Reliance::asks_first, for_ever));
    EXPECT_TRUE(overlap(Reliance::is_pinned, Reliance::none, for_ever));
}

TEST_F(SharedWorker, BodiesThatRelyOnItTakeTurns) {
    EXPECT_FALSE(overlap(Reliance::asks_first, Reliance::asks_first, a_while));
    EXPECT_FALSE(overlap(Reliance::asks_last, Reliance::is_pinned, a_while));
    EXPECT_FALSE(overlap(Reliance::is_pinned, Reliance::asks_first, a_while));
}

TEST_F(SharedWorker, BodiesThatRelyOnItAndWaitForEachOtherFail) {
    EXPECT_TRUE(throws<DeadlockError>([&] { overlap(Reliance::asks_last, Reliance::is_pinned, for_ever); },
                                      {"cpu 0", "at once"}));
    EXPECT_FALSE(overlap(Reliance::asks_first, Reliance::asks_first, a_while));
}

TEST_F(SharedWorker, ASubstituteStartsNoTaskBesideABodyThatWantsItsSeatBack) {
    std::atomic<bool> has_gone_on = false;
    std::atomic<int> started_beside = 0;
    const auto body = [&] {
        const Tag started = rt.tag();
        // The third is not one after which a worker looks up in any case.
        for (int i = 0; i < 2; ++i) rt.submit(nothing);
        rt.submit([&, started] {
            started.signal();
            EXPECT_TRUE(eventually([&] { return has_gone_on.load(); }));
        });
        rt.submit([&] { started_beside += has_gone_on ? 1 : 0; });
        int local = 0;
        rt.submit([](int& /*local*/) {}, write(rt.borrow(local)), After{started}, Inline{});
        has_gone_on = true;
        compute_for(a_while);
        has_gone_on = false;
    };
    rt.async(body).get(); // so that the worker's own thread runs it
    rt.wait();
    EXPECT_EQ(started_beside, 0);
}

TEST(Window, TasksThatRelyOnOneWorkerAndDeadlockOnAMutexBothFail) {
    Config config = with_window(8);
    config.stall_seconds = 0.01;
    Runtime rt{config};
    std::mutex mutex;
    std::atomic<int> failures = 0;
    const OnDone count{[&](const std::exception_ptr& error) { failures += error ? 1 : 0; }};
    std::atomic<bool> has_started = false;
    const auto child = [&] {
        has_started = true;
        const std::scoped_lock lock{mutex};
    };
    const auto body = [&] {
        const std::scoped_lock lock{mutex};
        while (!has_started) rt.submit(child, OnWorker{0}, count);
    };
    rt.submit(body, OnWorker{0}, count);
    EXPECT_THROW(rt.wait(), DeadlockError);
    EXPECT_EQ(failures, 2);
}

TEST(Window, YieldsRatherThanDeadlock) {
    Runtime rt{with_window(4)};
    const auto x = rt.scalar<int>();
    const auto add_hundred = [&] {
        for (int i = 0; i < 100; ++i) rt.submit(add, 1, read_write(x));
    };
    {
        const auto guard = rt.acquire(write(x));
        add_hundred();
        *guard = 0;
    }
    rt.wait();

    rt.pause();
    add_hundred();
    rt.resume();
    rt.wait();

    const Tag tag = rt.tag();
    rt.submit(add, 1, read_write(x), After{tag});
    add_hundred();
    tag.signal();
    rt.wait();

    rt.submit([&](int& /*x*/) { add_hundred(); }, read_write(x));
    rt.wait();
    EXPECT_EQ(value_of(rt, x), 401);
}

} // namespace
} // namespace yoke::test
