#pragma once

#include <yoke/config.hpp>

#include <sys/types.h>

#include <atomic>
#include <cstdint>

namespace yoke::detail {

/// Guards what the program keeps for one CPU worker. The seat does not, since a body may go on without that.
class WorkerLock {
public:
    /// One task's use of the lock.
    class Hold {
    public:
        explicit Hold(WorkerLock& lock) : lock_{&lock} {}

        /// For a task that has not started, which no holder can be waiting for.
        void take();
        /// Waits for the holder to let go. If that seems to be a deadlock it joins the holder, and they overlap.
        void take_unless_deadlocked(const Config& config);
        void release();
        /// Call it while the lock is held.
        [[nodiscard]] bool has_overlapped() const;

    private:
        bool try_take();
        bool wait_unless_deadlocked(const Config& config);
        void note_taken(std::uint64_t counts_before);

        WorkerLock* lock_;
        std::uint32_t number_ = 0; ///< Among the lock's takings.
        bool has_overlapped_ = false;
    };

private:
    /// The lower half counts the holders, and the upper half the times that the lock has been taken.
    std::atomic<std::uint64_t> counts_{0};
    std::atomic<pid_t> first_holder_{0}; ///< Relaxed: it orders nothing, and matters only if it lasts.
};

} // namespace yoke::detail
