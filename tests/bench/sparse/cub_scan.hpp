#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace bench {

/// `cub::DeviceScan::InclusiveSum`, for 32- and 64-bit integers.
template <class T>
cudaError_t cub_scan(void* workspace, std::size_t& bytes, const T* in, T* out, int size, cudaStream_t stream);

} // namespace bench
