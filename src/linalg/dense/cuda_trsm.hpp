#pragma once

#include <yoke/views.hpp>

#include <cuda_runtime_api.h>

namespace yoke::linalg::dense {

inline constexpr std::size_t max_trsm_width = 256;

/// A `System`, without the headers that would slow nvcc down.
struct TrsmForm {
    bool is_left;
    bool is_transposed;
    bool is_forward;
    bool is_unit;
};

/// Solves a real triangular system of at most `max_trsm_width` columns by substitution, in one launch.
/// cuBLAS takes a dozen launches for this, and the time to make them would bound the whole factorization.
template <class T>
void launch_trsm(cudaStream_t stream, TrsmForm form, DeviceMatrix<const T> t, DeviceMatrix<T> b);

} // namespace yoke::linalg::dense
