#include "verdicts.hpp"

#include "runtime/parking.hpp"
#include "support/priority_queue.hpp"

namespace yoke::model {
namespace {

using detail::Parking;

/// The weakest queue there can be: it orders nothing, and may look empty when it is not.
class WeakQueue {
public:
    void push() { size_.fetch_add(1, relaxed); }
    bool pop() {
        for (int size = size_.load(relaxed); size > 0;) {
            if (size_.compare_exchange_strong(size, size - 1, relaxed)) return true;
        }
        return false;
    }

private:
    Atomic<int> size_;
};

/// A searching worker's life up to its first task, which never ends. So each task needs a worker of its own.
void serve(Parking& parking, std::size_t worker, const auto& look, const auto& last_look) {
    while (!look() && !parking.park(worker, last_look)) parking.sleep(worker);
    parking.stop_searching();
}

void each_task_finds_a_worker(std::size_t workers, std::size_t submitters, bool looks_again = true) {
    Parking parking{workers};
    WeakQueue queue;
    const auto look = [&] { return queue.pop(); };
    const auto submit = [&] {
        for (std::size_t task = 0; task < workers / submitters; ++task) {
            queue.push();
            parking.wake_one();
        }
    };
    std::vector<std::function<void()>> threads(submitters, submit);
    for (std::size_t worker = 0; worker < workers; ++worker) {
        parking.start_searching();
        threads.emplace_back([&, worker] { serve(parking, worker, look, [&] { return looks_again && look(); }); });
    }
    expect(run(threads) == 0, "a worker sleeps while a task waits");
    expect(parking.searching() == 0 && parking.parked() == 0, "the counts are wrong");
}

void a_task_reaches_its_own_worker() {
    Parking parking{1};
    detail::SharedPriorityQueue<int> inbox;
    const auto look = [&] { return inbox.pop() != 0; };
    const auto hand_over = [&] {
        inbox.push(1, 0);
        parking.wake(0);
    };
    parking.start_searching();
    expect(run({hand_over, [&] { serve(parking, 0, look, look); }}) == 0, "a worker sleeps while its task waits");
}

TEST(Parking, ATaskWakesTheOnlyWorker) {
    EXPECT_TRUE(holds([] { each_task_finds_a_worker(1, 1); }));
    EXPECT_TRUE(fails_if_weakened_to(acq_rel, [] { each_task_finds_a_worker(1, 1); }));
}

TEST(Parking, ItTakesTheLastLook) {
    EXPECT_FALSE(holds([] { each_task_finds_a_worker(1, 1, false); }));
}

TEST(Parking, TwoTasksWakeTwoWorkers) {
    EXPECT_TRUE(holds([] { each_task_finds_a_worker(2, 1); }, quick_bound(3)));
}

TEST(Parking, TwoSubmittersWakeTwoWorkers) {
    EXPECT_TRUE(holds([] { each_task_finds_a_worker(2, 2); }, quick_bound(2)));
}

TEST(Parking, ThreeTasksWakeThreeWorkers) {
    EXPECT_TRUE(holds([] { each_task_finds_a_worker(3, 1); }, quick_bound(1)));
}

TEST(Parking, ATaskReachesItsOwnWorker) {
    EXPECT_TRUE(holds(a_task_reaches_its_own_worker));
    EXPECT_TRUE(fails_if_weakened_to(acq_rel, a_task_reaches_its_own_worker));
}

TEST(Parking, StoppingEndsEverySleep) {
    EXPECT_TRUE(holds([] {
        Parking parking{1};
        parking.start_searching();
        const auto worker = [&] {
            parking.nap(0, {});
            while (!parking.is_stopping()) {
                parking.park(0, [] { return false; });
                parking.sleep(0);
            }
        };
        expect(run({worker, [&] { parking.wake_one(); }, [&] { parking.stop(); }}) == 0, "a worker sleeps on");
    }));
}

TEST(Signal, ARaiseIsNeverLostAndPublishes) {
    EXPECT_TRUE(holds([] {
        detail::Signal signal;
        Plain news;
        const auto raise = [&] {
            news.set(1);
            signal.raise();
        };
        const auto wait = [&] {
            if (!signal.wait_for({})) signal.wait();
            expect(news.get() == 1, "it woke too early");
        };
        expect(run({raise, wait}) == 0, "the raise was lost");
    }));
}

} // namespace
} // namespace yoke::model
