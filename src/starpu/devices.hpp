#pragma once

// What the rest of the layer needs of CUDA and OpenCL. `no_cuda.cpp` and `no_opencl.cpp` stand in where one is absent.

#include "task.hpp"

#include <yoke/backend.hpp>

namespace yoke::starpu {

void add_cuda_bodies(DynamicCodelet<Call>& codelet, std::size_t count);
/// Null if there is no room.
void* cuda_allocate(int device, std::size_t bytes);
void cuda_free(void* address);
/// Returns when the copy has ended.
void cuda_copy(const Copy& copy);
bool cuda_pin(void* address, std::size_t bytes);
bool cuda_unpin(void* address);

void add_opencl_bodies(DynamicCodelet<Call>& codelet, std::size_t count);
/// Learns the contexts of the session's devices.
void open_opencl();
void close_opencl();

} // namespace yoke::starpu
