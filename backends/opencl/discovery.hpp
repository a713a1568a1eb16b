#pragma once

#include "bindings.hpp"

namespace yoke::opencl {

struct Candidate {
    cl::Device device;
    std::size_t sharers; ///< The processes that divide its memory.
};

/// This process's devices, of all platforms, best first. `driven` is what other backends have opened.
///
/// Unless `config` asks for OpenCL devices, it leaves out those that would compete with other workers for the same
/// hardware, and it loads no driver on a machine that shows no sign of any others.
std::vector<Candidate> find_devices(const Config& config, std::span<const WorkerInfo> driven);

/// Why each device that the drivers know is not among `workers`, or why they know none. It loads them all.
std::vector<Absence> find_absent_devices(const Config& config, std::span<const WorkerInfo> workers);

} // namespace yoke::opencl
