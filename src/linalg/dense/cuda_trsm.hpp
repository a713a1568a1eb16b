#pragma once

#include <yoke/linalg/dense.hpp>

#include <cuda_runtime_api.h>

namespace yoke::linalg {

inline constexpr std::size_t max_trsm_width = 256;

/// B = B L⁻ᵀ by substitution, in one launch, for L of at most `max_trsm_width` columns.
/// cuBLAS takes a dozen launches for this, and the time to make them would bound the whole factorization.
template <Number T>
void launch_trsm(cudaStream_t stream, DeviceMatrix<const T> l, DeviceMatrix<T> b);

} // namespace yoke::linalg
