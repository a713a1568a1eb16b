#include "verdicts.hpp"

#include "runtime/cpus/parking.hpp"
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

struct Cast {
    std::size_t workers = 1;
    std::size_t submitters = 1;
    bool last_starts_parked = false;
    bool looks_again = true;
};

void each_task_finds_a_worker(Cast cast) {
    Parking parking{cast.workers};
    WeakQueue queue;
    const auto look = [&] { return queue.pop(); };
    const auto submit = [&] {
        for (std::size_t task = 0; task < cast.workers / cast.submitters; ++task) {
            queue.push();
            parking.wake_one();
        }
    };
    std::vector<std::function<void()>> threads(cast.submitters, submit);
    for (std::size_t worker = 0; worker < cast.workers; ++worker) {
        parking.start_searching();
        const bool is_parked = cast.last_starts_parked && worker + 1 == cast.workers && !parking.park(worker, look);
        threads.emplace_back([&, worker, is_parked] {
            if (is_parked) parking.sleep(worker);
            serve(parking, worker, look, [&] { return cast.looks_again && look(); });
        });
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
    EXPECT_TRUE(holds([] { each_task_finds_a_worker({}); }));
    EXPECT_TRUE(fails_if_weakened_to(acq_rel, [] { each_task_finds_a_worker({}); }));
}

TEST(Parking, ItTakesTheLastLook) {
    EXPECT_FALSE(holds([] { each_task_finds_a_worker({.looks_again = false}); }));
}

TEST(Parking, TwoTasksWakeTwoWorkers) {
    EXPECT_TRUE(holds([] { each_task_finds_a_worker({.workers = 2}); }, quick_bound(3)));
    EXPECT_TRUE(holds([] { each_task_finds_a_worker({.workers = 2, .last_starts_parked = true}); }, quick_bound(4)));
}

TEST(Parking, TwoSubmittersWakeTwoWorkers) {
    EXPECT_TRUE(holds([] { each_task_finds_a_worker({.workers = 2, .submitters = 2}); }, quick_bound(2)));
}

TEST(Parking, ThreeTasksWakeThreeWorkers) {
    EXPECT_TRUE(holds([] { each_task_finds_a_worker({.workers = 3}); }, quick_bound(1)));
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
