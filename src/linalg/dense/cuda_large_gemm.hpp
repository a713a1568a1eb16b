#pragma once

#include <yoke/cuda.hpp>
#include <yoke/linalg/dense.hpp>

namespace yoke::linalg::dense {

/// Multiplies with the kernel that has the largest blocks, or returns false if the product is too small for it or
/// cuBLAS offers none. Left to itself, cuBLAS takes smaller blocks, which draw more power for the same work, and a GPU
/// that does little but multiply is limited by its power.
bool multiply_in_large_blocks(cuda::Context& gpu, const Product<double>& product, DeviceMatrix<const double> a,
                              DeviceMatrix<const double> b, DeviceMatrix<double> c);

} // namespace yoke::linalg::dense
