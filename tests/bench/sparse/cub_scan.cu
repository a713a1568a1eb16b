#include "cub_scan.hpp"

#include <cub/device/device_scan.cuh>

#include <cstdint>

namespace bench {

template <class T>
cudaError_t cub_scan(void* workspace, std::size_t& bytes, const T* in, T* out, int size, cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(workspace, bytes, in, out, size, stream);
}

template cudaError_t cub_scan(void*, std::size_t&, const std::int32_t*, std::int32_t*, int, cudaStream_t);
template cudaError_t cub_scan(void*, std::size_t&, const std::int64_t*, std::int64_t*, int, cudaStream_t);

} // namespace bench
