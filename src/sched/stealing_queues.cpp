#include "sched/stealing_queues.hpp"

#include <algorithm>

namespace yoke::sched {

// The size is relaxed: the lock orders it, and outside the lock it is a hint that a worker fences before trusting.

void StealingQueues::Injector::push(detail::Task* task) {
    const std::scoped_lock lock{lock_};
    const std::size_t size = size_.load(std::memory_order_relaxed);
    if (size == ring_.size()) {
        std::rotate(ring_.begin(), ring_.begin() + static_cast<std::ptrdiff_t>(first_), ring_.end());
        ring_.resize(2 * size);
        first_ = 0;
    }
    constexpr std::size_t two_lines_ahead = 2 * detail::cache_line / sizeof(void*);
    detail::prefetch_to_write(&ring_[(first_ + size + two_lines_ahead) & (ring_.size() - 1)]);
    ring_[(first_ + size) & (ring_.size() - 1)] = task;
    size_.store(size + 1, std::memory_order_relaxed);
}

std::size_t StealingQueues::Injector::take(std::span<detail::Task*> batch) {
    if (size_.load(std::memory_order_relaxed) == 0) return 0;
    const std::scoped_lock lock{lock_};
    const std::size_t size = size_.load(std::memory_order_relaxed);
    const std::size_t count = std::min(size, batch.size());
    for (detail::Task*& task : batch.first(count)) {
        task = ring_[first_];
        first_ = (first_ + 1) & (ring_.size() - 1);
    }
    size_.store(size - count, std::memory_order_relaxed);
    return count;
}

void StealingQueues::push(Task task, std::optional<WorkerId> origin) {
    if (const int priority = task.priority(); priority != 0) {
        ranked_.push(task.get(), priority);
    } else if (!origin || !deques_[*origin].push(task.get())) {
        injector_.push(task.get());
    }
}

Task StealingQueues::pop(WorkerId worker, std::int64_t floor) {
    detail::Task* task = ranked_.outranks(std::max<std::int64_t>(floor - 1, 0)) ? ranked_.pop() : nullptr;
    if (floor > 0) return Task{task};
    if (!task) task = deques_[worker].pop();
    if (!task) task = take_injected(worker);
    if (!task) task = steal(worker);
    if (!task && ranked_.outranks(floor - 1)) task = ranked_.pop();
    return Task{task};
}

bool StealingQueues::may_go_first(Task task) const {
    const int priority = task.priority();
    return priority >= 0 && !ranked_.outranks(priority);
}

detail::Task* StealingQueues::take_injected(WorkerId worker) {
    std::array<detail::Task*, 64> batch;
    const std::size_t count = injector_.take(batch);
    if (count == 0) return nullptr;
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
