#pragma once

#include "support/spin_lock.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <span>

namespace yoke::detail {

/// A bounded first-in, first-out queue for any threads. Those that take hold no lock, so they never make a push wait.
template <class T, std::size_t Capacity = 16384>
class Injector {
public:
    /// Returns false if it is full.
    bool push(T* item) {
        const std::scoped_lock lock{push_lock_};
        const std::uint64_t tail = tail_.load(std::memory_order_relaxed); // written only under the lock
        if (tail - seen_head_ == Capacity) seen_head_ = head_.load(std::memory_order_acquire);
        if (tail - seen_head_ == Capacity) return false;
        prefetch_to_write(&slot(tail + 2 * cache_line / sizeof(void*)));
        slot(tail).store(item, std::memory_order_relaxed); // published by the next store
        tail_.store(tail + 1, std::memory_order_release);
        return true;
    }

    /// Takes the oldest items: the share of one of `takers`, as far as it fits. Returns 0 only if it saw none.
    std::size_t take_share(std::span<T*> batch, std::size_t takers) {
        // Acquiring the head keeps the tail from looking older than it.
        for (std::uint64_t head = head_.load(std::memory_order_acquire);;) {
            const std::uint64_t waiting = tail_.load(std::memory_order_acquire) - head;
            if (waiting == 0) return 0;
            const std::size_t count = std::min<std::uint64_t>((waiting + takers - 1) / takers, batch.size());
            // Kept only if the exchange shows that they were current. It also lets their slots be used again.
            for (std::size_t i = 0; i < count; ++i) batch[i] = slot(head + i).load(std::memory_order_relaxed);
            if (head_.compare_exchange_strong(head, head + count, std::memory_order_acq_rel)) return count;
        }
    }

private:
    std::atomic<T*>& slot(std::uint64_t index) { return slots_[index % Capacity]; }

    alignas(cache_line) SpinLock push_lock_;
    std::uint64_t seen_head_ = 0;
    alignas(cache_line) std::atomic<std::uint64_t> tail_{0};
    alignas(cache_line) std::atomic<std::uint64_t> head_{0};
    alignas(cache_line) std::array<std::atomic<T*>, Capacity> slots_{};
};

} // namespace yoke::detail
