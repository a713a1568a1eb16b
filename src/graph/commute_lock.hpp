#pragma once

#include "graph/task.hpp"

#include <mutex>
#include <utility>

namespace yoke::detail {

/// Lets the commuting tasks of one handle through one at a time. Tasks queue for it; threads never do.
class CommuteLock {
public:
    /// Returns false if the task has been queued instead.
    bool enter(Task& task) {
        const std::scoped_lock guard{lock_};
        if (!std::exchange(held_, true)) return true;
        task.next_in_line = nullptr;
        (first_ ? last_->next_in_line : first_) = &task;
        last_ = &task;
        return false;
    }

    /// Returns the task that holds the lock now, if one was waiting.
    Task* leave() {
        const std::scoped_lock guard{lock_};
        held_ = first_ != nullptr;
        return held_ ? std::exchange(first_, first_->next_in_line) : nullptr;
    }

private:
    Task* first_ = nullptr;
    Task* last_ = nullptr;
    SpinLock lock_;
    bool held_ = false;
};

} // namespace yoke::detail
