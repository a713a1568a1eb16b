#pragma once

#include "support/spin_lock.hpp"

#include <cstdint>
#include <limits>
#include <mutex>
#include <queue>

namespace yoke::detail {

/// Gives the highest priority first and, among equals, the oldest.
template <class T>
class PriorityQueue {
public:
    void push(T item, std::int64_t priority) { entries_.push({priority, arrivals_++, item}); }
    T pop() {
        const T item = entries_.top().item;
        entries_.pop();
        return item;
    }

    [[nodiscard]] bool empty() const { return entries_.empty(); }
    [[nodiscard]] T top() const { return entries_.top().item; }
    [[nodiscard]] std::int64_t top_priority() const { return entries_.top().priority; }

private:
    struct Entry {
        std::int64_t priority;
        std::uint64_t arrival;
        T item;

        bool operator<(const Entry& other) const {
            return priority != other.priority ? priority < other.priority : arrival > other.arrival;
        }
    };

    std::priority_queue<Entry> entries_;
    std::uint64_t arrivals_ = 0;
};

/// A `PriorityQueue` for several threads, which can be polled without taking its lock.
template <class T>
class alignas(cache_line) SharedPriorityQueue {
public:
    void push(T item, std::int64_t priority) {
        const std::scoped_lock lock{lock_};
        queue_.push(item, priority);
        publish();
    }

    /// Returns `T{}` if it is empty.
    T pop() {
        if (!lock_.lock_if([this] { return !empty(); })) return T{};
        const std::scoped_lock lock{std::adopt_lock, lock_};
        if (queue_.empty()) return T{};
        const T item = queue_.pop();
        publish();
        return item;
    }

    [[nodiscard]] bool empty() const { return top() == none; }
    [[nodiscard]] bool outranks(std::int64_t priority) const { return top() > priority; }

private:
    static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::min();

    // Relaxed: it is a hint, and a thread fences before it sleeps on the strength of it.
    [[nodiscard]] std::int64_t top() const { return top_.load(std::memory_order_relaxed); }
    void publish() { top_.store(queue_.empty() ? none : queue_.top_priority(), std::memory_order_relaxed); }

    std::atomic<std::int64_t> top_{none};
    SpinLock lock_;
    PriorityQueue<T> queue_;
};

} // namespace yoke::detail
