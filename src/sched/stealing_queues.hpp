#pragma once

#include "sched/work_deque.hpp"
#include "support/priority_queue.hpp"

#include <yoke/scheduler.hpp>

#include <vector>

namespace yoke::detail {

/// Work stealing with priorities, for tasks that every CPU worker can run.
class StealingQueues {
public:
    StealingQueues(Machine& machine, std::size_t cpus) : machine_{&machine}, deques_(cpus) {}

    void push(yoke::Task task, std::optional<WorkerId> origin);
    yoke::Task pop(WorkerId worker);
    /// Whether no waiting task is more urgent than `task`.
    [[nodiscard]] bool may_go_first(yoke::Task task) const;

private:
    /// A first-in, first-out queue whose consumers take many tasks at a time.
    class alignas(cache_line) Injector {
    public:
        void push(Task* task);
        std::size_t take(std::span<Task*> batch);

    private:
        SpinLock lock_;
        std::atomic<std::size_t> size_{0};
        std::size_t first_ = 0;
        std::vector<Task*> ring_ = std::vector<Task*>(256);
    };

    Task* take_injected(WorkerId worker);
    Task* steal(WorkerId thief);

    Machine* machine_;
    std::vector<WorkDeque<Task>> deques_;
    Injector injector_;
    SharedPriorityQueue<Task*> ranked_; ///< Tasks whose priority is not 0.
};

} // namespace yoke::detail
