// The report on a wait that is getting nowhere.

#include "support/helpers.hpp"
#include "support/stderr_capture.hpp"

namespace yoke::test {
namespace {

Config impatient(Config config) {
    config.stall_seconds = 0.05;
    return config;
}

struct Stall : testing::Test {
    /// Calls `wait`, and `relieve` on another thread once all the words have been printed.
    void expect_report(const std::function<void()>& wait, const std::function<void()>& relieve,
                       const std::vector<std::string>& words) const {
        const std::jthread reader{[&] {
            const auto is_there = [&](const std::string& word) { return errors.contains(word); };
            EXPECT_TRUE(eventually([&] { return std::ranges::all_of(words, is_there); }));
            relieve();
        }};
        wait();
    }

    StderrCapture errors;
    Runtime rt{impatient(machine(1, 1))};
};

TEST_F(Stall, IsReportedByDefault) {
    Runtime plain{machine(1)};
    const Tag tag = plain.tag("forgotten");
    expect_report([&] { tag.wait(); }, [&] { tag.signal(); }, {"5 s", "forgotten"});
}

TEST_F(Stall, NamesTheTasksBehindATagEachTime) {
    const Tag first = rt.tag("input");
    const Tag second = rt.tag("licence");
    const auto x = rt.scalar<int>();
    rt.submit(set, 1, write(x), After{first}, Name{"parse"});
    rt.submit(add, 1, read_write(x), After{second}, Name{"solve"});
    const auto relieve = [&] {
        first.signal();
        EXPECT_TRUE(eventually([&] { return errors.contains("and 1 task(s) pending"); }));
        second.signal();
    };
    expect_report([&] { rt.wait(); }, relieve, {"Runtime::wait", "'input' holds back 2 task(s): parse, solve"});
}

TEST_F(Stall, NamesWhatAnotherThreadHolds) {
    const auto x = rt.scalar<int>();
    auto guard = rt.acquire(write(x));
    *guard = 0;
    rt.submit(add, 1, read_write(x), Name{"update"});
    rt.pause();
    std::jthread other{[&] { EXPECT_EQ(value_of(rt, x), 1); }};
    for (const char* words : {"acquire has waited", "is paused", "a guard from acquire", "update"})
        EXPECT_TRUE(eventually([&] { return errors.contains(words); })) << words;
    rt.resume();
    guard.release();
}

TEST_F(Stall, IsReportedFromADestructorInsideATask) {
    const Tag tag = rt.tag("late");
    const auto body = [&] {
        int local = 0;
        rt.submit(set, 1, write(rt.borrow(local)), After{tag});
        return local;
    };
    const auto task = rt.async(body, on_host);
    EXPECT_TRUE(eventually([&] { return errors.contains("destroying a borrowing handle"); }));
    tag.signal();
    EXPECT_EQ(task.get(), 1);
}

TEST_F(Stall, IsNotReportedWhileALongTaskRuns) {
    const auto linger = [] { std::this_thread::sleep_for(std::chrono::milliseconds{200}); };
    for (const OnWorker worker : {OnWorker{0}, on_device(rt)}) {
        const Tag after = rt.tag();
        const auto waiter = rt.async(nothing, After{after});
        rt.submit(linger, worker, OnDone{[&](const std::exception_ptr& /*error*/) {
                      linger();
                      after.signal();
                  }});
        waiter.wait();
    }
    rt.wait();
    EXPECT_EQ(errors.text(), "");
}

TEST_F(Stall, IsNotReportedWhileALongTaskRunsInlineOnAnotherThread) {
    const Tag start = rt.tag();
    std::atomic<bool> is_running{false};
    const auto linger = [&] {
        is_running = true;
        std::this_thread::sleep_for(std::chrono::milliseconds{200});
    };
    const auto task = rt.async(linger, Inline{}, After{start});
    const std::jthread other{[&] { start.signal(); }};
    EXPECT_TRUE(eventually([&] { return is_running.load(); }));
    task.wait();
    EXPECT_EQ(errors.text(), "");
}

void wait_behind_a_circle() {
    Runtime rt{impatient(machine(1))};
    const Tag egg = rt.tag();
    const Tag hen = rt.tag();
    const auto hatch = rt.async(nothing, After{egg}, Signals{hen}, Name{"hatch"});
    rt.submit(nothing, After{hen}, Signals{egg}, Name{"lay"});
    const bool are_errors = throws<DeadlockError>([&] { hatch.get(); }, {"each other", "hatch, lay"}) &&
                            throws<DeadlockError>([&] { rt.wait(); }, {"each other"});
    if (!are_errors || rt.async([] { return 1; }).get() != 1) std::_Exit(0);
}

TEST(StallDeathTest, ACircleOfTagsIsAnErrorAndNeverAHang) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_DEATH(wait_behind_a_circle(), "destructor would never return.*hatch, lay");
}

} // namespace
} // namespace yoke::test
