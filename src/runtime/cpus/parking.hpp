#pragma once

#include "support/signal.hpp"
#include "support/spin_lock.hpp"

#include <vector>

namespace yoke::detail {

/// Lets workers sleep without leaving work unseen. tests/model checks it.
///
/// A worker is busy, searching or parked. New work wakes a parked worker only if none is searching, and the last to
/// stop searching wakes the next, so a steady stream of tasks makes no system call. Each side announces itself (its
/// work, or its sleep), fences, and then looks at the other, so at least one of them sees the other.
class Parking {
public:
    explicit Parking(std::size_t workers) : sleepers_(workers) {}

    void start_searching() { ++searching_; }
    void stop_searching() {
        // The count is too low while a waker is between taking a worker out of the park and counting it.
        if (--searching_ <= 0) wake_one();
    }

    /// Makes sure that some worker looks for the work that the caller has just published.
    void wake_one() {
        std::atomic_thread_fence(std::memory_order_seq_cst);
        // Relaxed: the fence orders them.
        if (parked_.load(std::memory_order_relaxed) == 0 || searching_.load(std::memory_order_relaxed) > 0) return;
        for (Sleeper& sleeper : sleepers_) {
            if (unpark(sleeper)) return sleeper.wakeup.raise();
        }
    }

    /// Makes sure that this worker does.
    void wake(std::size_t worker) {
        std::atomic_thread_fence(std::memory_order_seq_cst);
        if (unpark(sleepers_[worker])) sleepers_[worker].wakeup.raise();
    }

    /// Parks a searching worker, unless its `last_look` finds work, which is returned. If not, it must call `sleep`.
    auto park(std::size_t worker, const auto& last_look) {
        ++parked_;
        sleepers_[worker].parked = true;
        --searching_;
        std::atomic_thread_fence(std::memory_order_seq_cst);
        const auto work = last_look();
        if (work) unpark(sleepers_[worker]);
        return work;
    }

    /// Returns when the worker is searching again, or all must stop.
    void sleep(std::size_t worker) {
        while (sleepers_[worker].parked && !stopping_) sleepers_[worker].wakeup.wait();
    }

    /// A sleep that new work does not end, for a worker that is neither searching nor parked. Returns whether it was
    /// cut short.
    bool nap(std::size_t worker, Clock::duration time) { return sleepers_[worker].wakeup.wait_for(time); }
    void end_nap(std::size_t worker) { sleepers_[worker].wakeup.raise(); }

    void stop() {
        stopping_ = true;
        for (Sleeper& sleeper : sleepers_) sleeper.wakeup.raise();
    }

    [[nodiscard]] bool is_stopping() const { return stopping_; }
    [[nodiscard]] int searching() const { return searching_; }
    [[nodiscard]] int parked() const { return parked_; }

private:
    struct alignas(cache_line) Sleeper {
        std::atomic<bool> parked{false};
        Signal wakeup;
    };

    /// Turns a parked worker into a searching one. Returns false if it was not parked.
    bool unpark(Sleeper& sleeper) {
        if (!sleeper.parked || !sleeper.parked.exchange(false)) return false;
        ++searching_;
        --parked_;
        return true;
    }

    std::vector<Sleeper> sleepers_;
    std::atomic<bool> stopping_{false};
    alignas(cache_line) std::atomic<int> searching_{0};
    alignas(cache_line) std::atomic<int> parked_{0};
};

} // namespace yoke::detail
