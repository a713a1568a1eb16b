#pragma once

#include "sched/work_deque.hpp"
#include "support/priority_queue.hpp"

#include <yoke/scheduler.hpp>

#include <vector>

namespace yoke::sched {

/// Work stealing with priorities, for tasks that every CPU worker can run.
class StealingQueues {
public:
    StealingQueues(Machine& machine, std::size_t cpus) : machine_{&machine}, deques_(cpus) {}

    void push(Task task, std::optional<WorkerId> origin);
    /// Gives no task with a priority below `floor`.
    Task pop(WorkerId worker, std::int64_t floor = INT64_MIN + 1);
    /// Whether no waiting task is more urgent than `task`.
    [[nodiscard]] bool may_go_first(Task task) const;

private:
    /// A first-in, first-out queue whose consumers take many tasks at a time.
    class alignas(detail::cache_line) Injector {
    public:
        void push(detail::Task* task);
        std::size_t take(std::span<detail::Task*> batch);

    private:
        detail::SpinLock lock_;
        std::atomic<std::size_t> size_{0};
        std::size_t first_ = 0;
        std::vector<detail::Task*> ring_ = std::vector<detail::Task*>(256);
    };

    detail::Task* take_injected(WorkerId worker);
    detail::Task* steal(WorkerId thief);

    Machine* machine_;
    std::vector<detail::WorkDeque<detail::Task>> deques_;
    Injector injector_;
    detail::SharedPriorityQueue<detail::Task*> ranked_; ///< Tasks whose priority is not 0.
};

} // namespace yoke::sched
