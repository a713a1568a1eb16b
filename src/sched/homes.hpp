#pragma once

#include "data/data_state.hpp"
#include "support/signal.hpp"

namespace yoke::sched {

/// Sends the tasks that write a block of data to the same core each time, whose cache still holds it. Otherwise, a
/// program that waits between two sweeps over its blocks would find each of them on another core.
///
/// Blocks get their homes in turn. A home holds one task, which other workers take if its own is slow to.
class Homes {
public:
    explicit Homes(std::size_t cpus) : homes_(cpus) {}

    /// Returns false if the task is too small to gain by it, or its home is taken.
    bool push(detail::Task& task) {
        if (homes_.size() < 2 || detail::task_bytes(task) < least_bytes) return false;
        const auto written = std::ranges::find_if(task.operands(), &detail::Operand::writes);
        if (written == task.operands().end()) return false;
        Home& home = homes_[home_of(*written->data())];
        if (home.task.load(std::memory_order_relaxed)) return false;
        home.open_from.store(detail::Clock::now() + head_start, std::memory_order_relaxed);
        detail::Task* vacant = nullptr;
        return home.task.compare_exchange_strong(vacant, &task);
    }

    detail::Task* pop(WorkerId worker) {
        std::atomic<detail::Task*>& task = homes_[worker].task;
        return task.load() ? task.exchange(nullptr) : nullptr;
    }

    /// Waits out the owner's head start, so that it never leaves a task behind.
    detail::Task* steal(WorkerId thief) {
        for (std::size_t step = 1; step < homes_.size(); ++step) {
            const auto owner = static_cast<WorkerId>((thief + step) % homes_.size());
            const Home& home = homes_[owner];
            for (const detail::Task* seen = home.task; seen && seen == home.task; detail::relax()) {
                const bool is_open = detail::Clock::now() >= home.open_from.load(std::memory_order_relaxed);
                detail::Task* task = pop(thief);
                if (!task && is_open) task = pop(owner);
                if (task) return task;
            }
        }
        return nullptr;
    }

private:
    static constexpr std::size_t least_bytes = std::size_t{64} << 10;
    static constexpr std::chrono::microseconds head_start{8};

    struct alignas(detail::cache_line) Home {
        std::atomic<detail::Task*> task{nullptr};
        std::atomic<detail::Clock::time_point> open_from{}; ///< To other workers. Only speed depends on it.
    };

    /// Relaxed: if two threads give a block a home at once, either will do.
    std::size_t home_of(detail::DataState& data) {
        std::uint16_t home = data.home_cpu.load(std::memory_order_relaxed);
        if (home == 0) {
            home = static_cast<std::uint16_t>(1 + given_.fetch_add(1, std::memory_order_relaxed) % homes_.size());
            data.home_cpu.store(home, std::memory_order_relaxed);
        }
        return home - 1U;
    }

    std::vector<Home> homes_;
    alignas(detail::cache_line) std::atomic<std::size_t> given_{0};
};

} // namespace yoke::sched
