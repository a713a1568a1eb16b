#pragma once

// How long a thread waits, and how it passes the time, where nothing will wake it.

#include "support/signal.hpp"

#include <yoke/config.hpp>

#include <algorithm>
#include <thread>

namespace yoke::detail {

inline Clock::duration stall_time(const Config& config) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>{config.stall_seconds});
}

/// After this long with no progress, a thread suspects that the others are waiting for it.
inline Clock::duration yielding_time(const Config& config) {
    return stall_time(config) / 5;
}

/// Half of the time so far, so that a wait is overslept by no more than that, and a long one has few wake-ups.
inline Clock::duration nap_after(Clock::duration waited, Clock::duration shortest) {
    return std::clamp<Clock::duration>(waited / 2, shortest, std::chrono::milliseconds{2});
}

/// Follows a count that changes while there is progress.
class ProgressWatch {
public:
    explicit ProgressWatch(std::uint64_t count) : count_{count} {}

    [[nodiscard]] Clock::duration next_nap() const {
        return nap_after(Clock::now() - start_, std::chrono::microseconds{20});
    }
    void nap() const { std::this_thread::sleep_for(next_nap()); }

    bool advances_to(std::uint64_t count) {
        if (std::exchange(count_, count) == count) return false;
        advanced_at_ = Clock::now();
        return true;
    }

    [[nodiscard]] Clock::duration quiet_time() const { return Clock::now() - advanced_at_; }
    /// Whether it has been long enough to be worth asking the system why.
    [[nodiscard]] bool is_quiet() const { return quiet_time() > std::chrono::milliseconds{1}; }

private:
    std::uint64_t count_;
    Clock::time_point start_ = Clock::now();
    Clock::time_point advanced_at_ = start_;
};

} // namespace yoke::detail
