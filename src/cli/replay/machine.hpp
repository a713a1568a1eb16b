#pragma once

#include "trace/trace.hpp"

namespace yoke::cli {

/// The workers of a rank as `yoke::simulate` wants them, with the rates that their links reached.
std::string describe_machine(const Trace& trace, Index rank);

/// Whether workers of this kind run a codelet's CPU implementation. In a simulation, all others are CUDA devices.
inline bool runs_cpu_code(std::string_view kind) {
    return kind == "cpu" || kind == "sim";
}

} // namespace yoke::cli
