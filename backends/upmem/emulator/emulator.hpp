#pragma once

#include "../library.hpp"

namespace yoke::upmem::emulator {

/// libdpu's calls, on emulated DPUs. The text of an error is that of the thread's last, and is not the caller's.
Library library();

/// The profile for its `dpu_alloc`.
std::string profile(double seconds_for_each_dpu);

} // namespace yoke::upmem::emulator
