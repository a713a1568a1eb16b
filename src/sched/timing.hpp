#pragma once

#include "support/spin_lock.hpp"

#include <algorithm>
#include <array>
#include <mutex>

namespace yoke::detail {

/// How long one thing takes: the median of the latest samples, which no few outliers can move.
/// Reading it takes no lock, and is relaxed, as only placement depends on it.
class Timing {
public:
    void record(double seconds) {
        const std::scoped_lock lock{lock_};
        // A figure that is far too slow could keep the worker from ever being timed again. So it takes many more.
        if (is_measured() && seconds > incredible_slowdown * this->seconds() && doubts_left_ > 0) {
            --doubts_left_;
            settled_.store(false, std::memory_order_relaxed);
            return;
        }
        samples_[count_++ % samples_.size()] = static_cast<float>(seconds);
        auto sorted = samples_;
        const std::size_t known = std::min(count_, samples_.size());
        std::nth_element(sorted.begin(), &sorted[(known - 1) / 2], sorted.begin() + known);
        settled_.store(known > samples_.size() / 2 + 1, std::memory_order_relaxed);
        // The first run pays for loading code and filling caches, so it never counts alone.
        if (known > 1) seconds_.store(std::max(sorted[(known - 1) / 2], shortest), std::memory_order_relaxed);
    }

    /// Starts from a figure that an earlier run saved.
    void seed(double seconds) {
        record(seconds);
        record(seconds);
    }

    [[nodiscard]] bool is_measured() const { return seconds() > 0; }
    [[nodiscard]] double seconds() const { return seconds_.load(std::memory_order_relaxed); }

    /// Says whether to time a run: each of the first few, then a share that costs little. `untimed_seconds` is the
    /// caller's own count, so that workers do not write to what they all read.
    bool wants_sample(double& untimed_seconds) const {
        constexpr double seconds_between_samples = 2e-3;
        untimed_seconds += seconds();
        if (settled_.load(std::memory_order_relaxed) && untimed_seconds < seconds_between_samples) return false;
        untimed_seconds = 0;
        return true;
    }

private:
    static constexpr float shortest = 1e-9F;
    static constexpr double incredible_slowdown = 50;

    std::atomic<float> seconds_{0};
    std::atomic<bool> settled_{false};
    SpinLock lock_;
    std::uint8_t doubts_left_ = 32;
    std::size_t count_ = 0;
    std::array<float, 7> samples_{};
};

} // namespace yoke::detail
