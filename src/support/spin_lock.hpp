#pragma once

#include <atomic>
#include <cstddef>
#include <thread>

namespace yoke::detail {

inline constexpr std::size_t cache_line = 64;

/// Tells the core that this thread is spinning.
inline void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

/// Starts taking a cache line from the core that has it.
inline void prefetch_to_write(const void* address) {
#if defined(__x86_64__)
    asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(address))); // the builtin needs -mprfchw for this
#else
    __builtin_prefetch(address, 1);
#endif
}

/// Spins at first, then gives the core away in case the thread it waits for needs it.
class Backoff {
public:
    void operator()() {
        if (spins_++ < spins_before_yield) {
            relax();
        } else {
            std::this_thread::yield();
        }
    }

private:
    static constexpr unsigned spins_before_yield = 256;
    unsigned spins_ = 0;
};

/// A one-byte lock for sections of a few instructions.
class SpinLock {
public:
    void lock() {
        lock_if([] { return true; });
    }
    /// Asks before each attempt. Otherwise all the threads that came for one item would take the lock in turn.
    bool lock_if(const auto& is_wanted) {
        for (Backoff backoff; is_wanted();) {
            if (!locked_.exchange(true, std::memory_order_acquire)) return true;
            while (locked_.load(std::memory_order_relaxed)) backoff();
        }
        return false;
    }
    bool try_lock() {
        return !locked_.load(std::memory_order_relaxed) && !locked_.exchange(true, std::memory_order_acquire);
    }
    void unlock() { locked_.store(false, std::memory_order_release); }

private:
    std::atomic<bool> locked_{false};
};

/// A count that one thread changes and any may read, which needs no locked instruction.
/// A reader also sees all that the thread did before counting.
class Tally {
public:
    void add(std::uint64_t amount = 1) {
        value_.store(value_.load(std::memory_order_relaxed) + amount, std::memory_order_release);
    }
    [[nodiscard]] std::uint64_t get() const { return value_.load(std::memory_order_acquire); }

private:
    std::atomic<std::uint64_t> value_{0};
};

} // namespace yoke::detail
