#pragma once

#include <yoke/cuda.hpp>

namespace yoke::cuda {

/// For a call that may fail. Clears the thread's last error, which would otherwise be blamed on the next task.
inline bool succeeded(cudaError_t status) {
    if (status == cudaSuccess) return true;
    cudaGetLastError();
    return false;
}

} // namespace yoke::cuda
