#pragma once

#include "../protocol.hpp"

#include <atomic>

namespace yoke::upmem::emulator {

/// @name Where a fault would be; -1 is nowhere
/// @{
inline std::atomic<int> running_dpu{-1};
inline thread_local int running_tasklet = -1;
/// @}

/// Has replies, faults and fatal signals go to the emulator through `socket`.
void report_to(int socket);
/// Sets `running_tasklet`, and leaves the time limit to the main thread.
void become_tasklet(int index);
void send_reply(const Reply& reply);

/// Reports the fault and ends the process, which stops the other tasklets wherever they are. A signal handler may
/// call it, which is why it formats as `printf` does.
[[noreturn, gnu::format(printf, 1, 2)]] void fault(const char* format, ...);

/// Faults once the process has used this much more processor time.
void limit_time(long milliseconds);

} // namespace yoke::upmem::emulator
