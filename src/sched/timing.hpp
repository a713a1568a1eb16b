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
        samples_[count_++ % samples_.size()] = static_cast<float>(seconds);
        auto sorted = samples_;
        const std::size_t known = std::min(count_, samples_.size());
        std::nth_element(sorted.begin(), &sorted[(known - 1) / 2], sorted.begin() + known);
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

    /// Counts a run, and says whether to time it: each of the first few, then a share that costs little.
    bool wants_sample() {
        constexpr std::uint32_t first_runs = 4;
        constexpr double seconds_between_samples = 2e-3;
        const std::uint32_t runs = runs_.load(std::memory_order_relaxed) + 1; // a lost count does no harm
        const bool due =
            runs > first_runs && (!is_measured() || (runs - first_runs) * seconds() >= seconds_between_samples);
        runs_.store(due ? first_runs : runs, std::memory_order_relaxed);
        return runs <= first_runs || due;
    }

private:
    static constexpr float shortest = 1e-9F;

    std::atomic<float> seconds_{0};
    std::atomic<std::uint32_t> runs_{0};
    SpinLock lock_;
    std::size_t count_ = 0;
    std::array<float, 7> samples_{};
};

} // namespace yoke::detail
