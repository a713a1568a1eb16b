#pragma once

#include "support/spin_lock.hpp"

#include <array>
#include <cstdint>

namespace yoke::detail {

/// A bounded work-stealing deque (Chase and Lev, "Dynamic Circular Work-Stealing Deque", SPAA 2005).
/// Its owner pushes and pops the newest item; any thread steals the oldest.
template <class T>
class WorkDeque {
public:
    static constexpr std::int64_t capacity = 1024;

    /// Returns false if it is full.
    bool push(T* item) {
        const std::int64_t bottom = bottom_.load(std::memory_order_relaxed); // only the owner writes it
        // It acquires, so that a thief has read a slot before it is used again.
        if (bottom - top_.load(std::memory_order_acquire) >= capacity) return false;
        slot(bottom).store(item, std::memory_order_relaxed); // published by the next store
        bottom_.store(bottom + 1, std::memory_order_release);
        return true;
    }

    T* pop() {
        const std::int64_t last = bottom_.load(std::memory_order_relaxed) - 1;
        if (last < top_.load(std::memory_order_relaxed)) return nullptr; // top only grows, so this is certain
        // Sequentially consistent, as in `steal`: either the owner sees the theft, or the thief sees the claim.
        bottom_.store(last);
        std::int64_t top = top_.load();
        T* item = top <= last ? slot(last).load(std::memory_order_relaxed) : nullptr;
        if (top < last) return item;
        if (top == last && !top_.compare_exchange_strong(top, top + 1)) item = nullptr;
        bottom_.store(last + 1, std::memory_order_relaxed); // it is empty, so there is nothing to publish
        return item;
    }

    /// Returns null only if it was seen to be empty.
    T* steal() {
        for (std::int64_t top = top_.load(); top < bottom_.load();) {
            T* item = slot(top).load(std::memory_order_relaxed); // kept only if the exchange shows it was current
            if (top_.compare_exchange_strong(top, top + 1)) return item;
        }
        return nullptr;
    }

private:
    std::atomic<T*>& slot(std::int64_t index) { return slots_[static_cast<std::size_t>(index & (capacity - 1))]; }

    alignas(cache_line) std::atomic<std::int64_t> top_{0};
    std::atomic<std::int64_t> bottom_{0};
    alignas(cache_line) std::array<std::atomic<T*>, capacity> slots_{};
};

} // namespace yoke::detail
