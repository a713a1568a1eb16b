#include "sched/stealing_queues.hpp"

#include "graph/task.hpp"

#include <algorithm>

namespace yoke::detail {

// The size is relaxed: the lock orders it, and outside the lock it is a hint that a worker fences before trusting.

void StealingQueues::Injector::push(Task* task) {
    const std::scoped_lock lock{lock_};
    const std::size_t size = size_.load(std::memory_order_relaxed);
    if (size == ring_.size()) {
        std::rotate(ring_.begin(), ring_.begin() + static_cast<std::ptrdiff_t>(first_), ring_.end());
        ring_.resize(2 * size);
        first_ = 0;
    }
    ring_[(first_ + size) & (ring_.size() - 1)] = task;
    size_.store(size + 1, std::memory_order_relaxed);
}

std::size_t StealingQueues::Injector::take(std::span<Task*> batch) {
    if (size_.load(std::memory_order_relaxed) == 0) return 0;
    const std::scoped_lock lock{lock_};
    const std::size_t size = size_.load(std::memory_order_relaxed);
    const std::size_t count = std::min(size, batch.size());
    for (Task*& task : batch.first(count)) {
        task = ring_[first_];
        first_ = (first_ + 1) & (ring_.size() - 1);
    }
    size_.store(size - count, std::memory_order_relaxed);
    return count;
}

void StealingQueues::push(yoke::Task task, std::optional<WorkerId> origin) {
    if (const int priority = task.priority(); priority != 0) {
        ranked_.push(task.get(), priority);
    } else if (!origin || !deques_[*origin].push(task.get())) {
        injector_.push(task.get());
    }
}

yoke::Task StealingQueues::pop(WorkerId worker) {
    Task* task = ranked_.outranks(0) ? ranked_.pop() : nullptr;
    if (!task) task = deques_[worker].pop();
    if (!task) task = take_injected(worker);
    if (!task) task = steal(worker);
    if (!task) task = ranked_.pop();
    return yoke::Task{task};
}

bool StealingQueues::may_go_first(yoke::Task task) const {
    const int priority = task.priority();
    return priority >= 0 && !ranked_.outranks(priority);
}

Task* StealingQueues::take_injected(WorkerId worker) {
    std::array<Task*, 64> batch; // NOLINT(cppcoreguidelines-pro-type-member-init)
    const std::size_t count = injector_.take(batch);
    if (count == 0) return nullptr;
    // The deque is empty here. Filling it backwards has its owner run the oldest first.
    for (std::size_t index = count - 1; index > 0; --index) {
        batch[index]->prefetch();
        deques_[worker].push(batch[index]);
    }
    if (count > 1) machine_->wake_cpu();
    return batch[0];
}

Task* StealingQueues::steal(WorkerId thief) {
    for (std::size_t step = 1; step < deques_.size(); ++step) {
        if (Task* task = deques_[(thief + step) % deques_.size()].steal()) return task;
    }
    return nullptr;
}

} // namespace yoke::detail
