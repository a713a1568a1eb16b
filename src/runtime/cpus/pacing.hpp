#pragma once

#include "runtime/thread.hpp"
#include "support/signal.hpp"

#include <sched.h>

#include <thread>

namespace yoke::detail {

/// Keeps the CPU workers from slowing a thread that submits at full speed. Only speed depends on it, so all is relaxed.
///
/// A worker on that thread's heels takes each cache line from it just before it is needed again. So when the workers
/// have caught up they all stay away for a moment, and tasks cross between cores in batches. And two threads on one
/// core would take turns of milliseconds. So if the workers fill the machine, one lends its core to each such thread.
/// At a full window it has the core back, until it finds that there is room.
class Pacing {
public:
    Pacing(const Threads& threads, std::size_t workers, bool fill_machine)
        : threads_{&threads}, loans_(fill_machine ? workers : 0) {}

    /// A submitter calls it every few hundred tasks.
    void note_progress(Thread& thread);
    /// Calls the workers back for somebody who waits, until that ends or more tasks arrive.
    void set_hurried(bool hurried);
    [[nodiscard]] bool should_stay_away(Clock::time_point now);
    /// The same for a worker that has not looked for a task `since` then.
    [[nodiscard]] bool should_stay_away(Clock::time_point now, Clock::time_point since);

    /// For a thread of the program, and what often ends sooner than it could sleep and wake. A worker on the same core
    /// does not keep it waiting. Returns whether that has ended.
    bool spin_until(const auto& is_over) {
        spinners_core_.store(sched_getcpu(), std::memory_order_relaxed);
        const auto end = Clock::now() + std::chrono::microseconds{50};
        bool has_ended = is_over();
        for (; !has_ended && Clock::now() < end; has_ended = is_over()) std::this_thread::yield();
        spinners_core_.store(no_core, std::memory_order_relaxed);
        return has_ended;
    }
    [[nodiscard]] bool has_spinner_on_this_core() const;

    /// Asks a worker to leave its core and its seat to the thread, for at least `time`.
    void borrow_core(Thread& thread, Clock::time_point now, Clock::duration time = {});
    /// Returns the worker whose core the thread had, if any.
    std::optional<WorkerId> return_core(Thread& thread);
    /// Asks a worker to lend its core again once at most `pending` tasks are left. `await_core` has to follow.
    void recall_core(WorkerId lender, std::uint64_t pending);
    /// Sleeps until the worker does so, or for `time`.
    void await_core(Thread& thread, WorkerId lender, Clock::duration time);

    /// Whether the calling worker's core is lent, or is due to be again.
    [[nodiscard]] bool must_lend(WorkerId worker);
    /// Wakes the thread that awaits the core, if there is one.
    void wake_borrower(WorkerId worker);

private:
    static constexpr int no_core = -1;

    struct alignas(cache_line) Deadline {
        std::atomic<Clock::time_point> until{};

        [[nodiscard]] Clock::time_point get() const { return until.load(std::memory_order_relaxed); }
        void set(Clock::time_point time) { until.store(time, std::memory_order_relaxed); }
        bool replace(Clock::time_point seen, Clock::time_point time) {
            return until.compare_exchange_strong(seen, time, std::memory_order_relaxed);
        }
    };

    struct Loan : Deadline {
        std::atomic<std::uint64_t> awaited_below{0}; ///< In pending tasks.
        Clock::time_point next_count;                ///< Only the worker uses it.
        Signal renewed;
    };

    const Threads* threads_;
    std::vector<Loan> loans_; ///< By worker.
    Deadline flood_;          ///< Of fast submission.
    Deadline absence_;
    Deadline next_count_;
    std::atomic<std::size_t> heels_{0}; ///< With fewer tasks pending, the workers have caught up.
    alignas(cache_line) std::atomic<bool> hurried_{false};
    std::atomic<int> spinners_core_{no_core}; ///< Of the latest, if there are several.
};

/// Keeps idle workers keen during a wait.
class Hurry {
public:
    explicit Hurry(Pacing& pacing, bool at_once = true) : pacing_{&pacing} {
        if (at_once) pacing_->set_hurried(true);
    }
    Hurry(const Hurry&) = delete;
    Hurry& operator=(const Hurry&) = delete;
    ~Hurry() { pacing_->set_hurried(false); }

private:
    Pacing* pacing_;
};

} // namespace yoke::detail
