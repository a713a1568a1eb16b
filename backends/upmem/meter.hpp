#pragma once

#include <yoke/upmem.hpp>

#include <chrono>
#include <mutex>

namespace yoke::upmem {

/// Keeps a backend's `Usage`. Any thread may call it.
class Meter {
public:
    using Phase = Usage::Phase Usage::*;

    /// Counts `work` and its time, unless it throws.
    void measure(Phase phase, std::size_t bytes, const auto& work) {
        const auto start = std::chrono::steady_clock::now();
        work();
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        const std::scoped_lock lock{mutex_};
        ++(usage_.*phase).count;
        (usage_.*phase).bytes += bytes;
        (usage_.*phase).seconds += elapsed.count();
    }

    void note_set(std::size_t dpus, std::size_t ranks, bool emulated) {
        const std::scoped_lock lock{mutex_};
        usage_.dpus = dpus;
        usage_.ranks = ranks;
        usage_.emulated = emulated;
    }

    [[nodiscard]] Usage usage() const {
        const std::scoped_lock lock{mutex_};
        return usage_;
    }

private:
    mutable std::mutex mutex_;
    Usage usage_;
};

} // namespace yoke::upmem
