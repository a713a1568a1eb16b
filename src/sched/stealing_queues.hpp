#pragma once

#include "sched/homes.hpp"
#include "sched/injector.hpp"
#include "sched/work_deque.hpp"
#include "support/priority_queue.hpp"

#include <yoke/scheduler.hpp>

#include <vector>

namespace yoke::sched {

/// Work stealing with priorities, for tasks that every CPU worker can run.
class StealingQueues {
public:
    StealingQueues(Machine& machine, std::size_t cpus) : machine_{&machine}, deques_(cpus), homes_{cpus} {}

    void push(Task task, std::optional<WorkerId> origin);
    /// Gives no task with a priority below `floor`.
    Task pop(WorkerId worker, std::int64_t floor = INT64_MIN + 1);
    /// Whether no waiting task is more urgent than `task`.
    [[nodiscard]] bool may_go_first(Task task) const;

private:
    detail::Task* take_injected(WorkerId worker);
    detail::Task* steal(WorkerId thief);

    Machine* machine_;
    std::vector<detail::WorkDeque<detail::Task>> deques_;
    detail::SharedPriorityQueue<detail::Task*> overflow_; ///< Continues the injector, when that is full.
    Homes homes_;
    detail::Injector<detail::Task> injector_;           ///< Tasks that no worker made ready.
    detail::SharedPriorityQueue<detail::Task*> ranked_; ///< Tasks whose priority is not 0.
};

} // namespace yoke::sched
