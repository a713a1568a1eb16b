#include "sched/stealing_queues.hpp"

#include <algorithm>

namespace yoke::sched {

void StealingQueues::push(Task task, std::optional<WorkerId> origin) {
    if (const int priority = task.priority(); priority != 0) return ranked_.push(task.get(), priority);
    if (origin ? deques_[*origin].push(task.get()) : homes_.push(*task.get())) return;
    if (!overflow_.empty() || !injector_.push(task.get())) overflow_.push(task.get(), 0);
}

Task StealingQueues::pop(WorkerId worker, std::int64_t floor) {
    detail::Task* task = ranked_.outranks(std::max<std::int64_t>(floor - 1, 0)) ? ranked_.pop() : nullptr;
    if (floor > 0) return Task{task};
    if (!task) task = deques_[worker].pop();
    if (!task) task = homes_.pop(worker);
    if (!task) task = take_injected(worker);
    if (!task) task = steal(worker);
    if (!task) task = homes_.steal(worker);
    if (!task && ranked_.outranks(floor - 1)) task = ranked_.pop();
    return Task{task};
}

bool StealingQueues::may_go_first(Task task) const {
    const int priority = task.priority();
    return priority >= 0 && !ranked_.outranks(priority);
}

detail::Task* StealingQueues::take_injected(WorkerId worker) {
    std::array<detail::Task*, 64> batch;
    const std::size_t count = injector_.take_share(batch, deques_.size());
    if (count == 0) return overflow_.pop();
    // The deque is empty here. Filling it backwards has its owner run the oldest first.
    for (std::size_t index = count - 1; index > 0; --index) {
        detail::prefetch_to_write(batch[index]);
        detail::prefetch_to_write(reinterpret_cast<const std::byte*>(batch[index]) + detail::cache_line);
        deques_[worker].push(batch[index]);
    }
    if (count > 1) machine_->wake_cpu();
    return batch[0];
}

detail::Task* StealingQueues::steal(WorkerId thief) {
    for (std::size_t step = 1; step < deques_.size(); ++step) {
        if (detail::Task* task = deques_[(thief + step) % deques_.size()].steal()) return task;
    }
    return nullptr;
}

} // namespace yoke::sched
