#pragma once

#include "graph/task.hpp"

#include <utility>
#include <vector>

namespace yoke::detail {

/// Lets the commuting tasks of one handle through one at a time. Tasks queue for it; threads never do.
/// Newcomers pile up on one cache line, and the holder takes them from there in batches.
class CommuteLock {
public:
    /// Returns false if the task has been queued instead.
    bool enter(Task& task) {
        for (Task* top = newcomers_.load(std::memory_order_relaxed);;) { // the exchange checks it
            task.next_in_line = top;
            // It acquires the last holder's writes, or releases the task to the present one.
            if (newcomers_.compare_exchange_weak(top, top ? &task : &nobody, std::memory_order_acq_rel)) return !top;
        }
    }

    /// Returns the task that holds the lock now, if one was waiting.
    Task* leave() {
        if (!first_) {
            if (Task* top = &nobody; newcomers_.compare_exchange_strong(top, nullptr)) return nullptr;
            for (Task* task = newcomers_.exchange(&nobody); task != &nobody;) {
                task = std::exchange(task->next_in_line, std::exchange(first_, task));
            }
        }
        return std::exchange(first_, first_->next_in_line);
    }

    /// For the holder: the tasks that are waiting.
    [[nodiscard]] std::vector<Task*> queued() const {
        std::vector<Task*> tasks;
        for (Task* task = first_; task; task = task->next_in_line) tasks.push_back(task);
        for (Task* task = newcomers_; task != &nobody; task = task->next_in_line) tasks.push_back(task);
        return tasks;
    }

private:
    static inline Task nobody{};

    /// Null while the lock is free. Otherwise a stack that ends in `nobody`.
    alignas(cache_line) std::atomic<Task*> newcomers_{nullptr};
    alignas(cache_line) Task* first_ = nullptr; ///< The holder's own.
};

} // namespace yoke::detail
