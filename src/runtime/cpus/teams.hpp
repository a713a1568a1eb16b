#pragma once

#include "runtime/thread.hpp"

#include <memory>

namespace yoke::detail {

class TeamState;

/// Gathers CPU workers for the tasks that take several. Teams form one at a time, so that two half-formed
/// ones can never wait for each other.
class Teams {
public:
    /// Stands for "join a team" where a worker expects a task.
    static inline Task summons{};

    /// Gathers a team and runs the task. Returns false at once if another team is forming, which the caller should
    /// join.
    bool lead(Thread& thread, Task& task);
    // Relaxed: a worker fences before it sleeps on the strength of it.
    [[nodiscard]] bool are_recruiting() const { return recruiting_.load(std::memory_order_relaxed); }
    /// Serves in the team that is forming, if there still is one, until its task ends.
    void join(Thread& thread);

private:
    alignas(cache_line) std::atomic<bool> recruiting_{false};
    alignas(cache_line) SpinLock lock_;
    std::shared_ptr<TeamState> forming_;
};

} // namespace yoke::detail
