#pragma once

/// @file
/// The tasks of the shapes as kernels of one thread. `stream` is a `cudaStream_t`.

namespace bench {

void launch_increment(void* stream, double* cell);
void launch_relax(void* stream, double* cell, const double* left, const double* right);

} // namespace bench
