#pragma once

#include "bindings.hpp"

namespace yoke::opencl {

/// The devices of all platforms, best first. `driven` is what other backends have opened.
///
/// Unless `all` is set, it leaves out those that would compete with other workers for the same hardware, and it loads
/// no driver on a machine that shows no sign of any others.
std::vector<cl::Device> find_devices(std::span<const WorkerInfo> driven, bool all);

} // namespace yoke::opencl
