#pragma once

// Asking Linux why a thread gets nowhere, which tells a slow task from one that waits for the caller.

#include <sys/types.h>

#include <cstdint>

namespace yoke::detail {

/// In order of how likely the thread is to be waiting for the caller.
enum class Blockage : std::uint8_t {
    none,          ///< It computes, sleeps for a time, or waits for a file.
    other_thread,  ///< It waits for a lock, a condition or the like, or the system does not say.
    callers_mutex, ///< It waits for a mutex that the caller has locked.
};

pid_t own_thread_id();
Blockage blockage_of(pid_t thread);

} // namespace yoke::detail
