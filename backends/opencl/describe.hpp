#pragma once

#include "bindings.hpp"

namespace yoke::opencl {

/// Empty if the driver does not say.
std::string bus_address(const cl::Device& device);
bool is_cpu_device(const cl::Device& device);
bool is_nvidia_device(const cl::Device& device);

/// Everything but the name. It does not start the device.
WorkerInfo describe_device(const cl::Device& device);

} // namespace yoke::opencl
