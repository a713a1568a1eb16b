#include "check.hpp"

#include <fmt/format.h>

#include <string>

namespace yoke::cuda {
namespace {

[[noreturn]] void fail(const char* library, const std::string& what) {
    cudaGetLastError(); // the libraries leave it set too
    throw DeviceError{fmt::format("{}: {}", library, what)};
}

/// cuSOLVER has no function for this.
std::string describe(cusolverStatus_t status) {
    switch (status) {
    case CUSOLVER_STATUS_NOT_INITIALIZED: return "the library was not initialized";
    case CUSOLVER_STATUS_ALLOC_FAILED: return "an allocation failed";
    case CUSOLVER_STATUS_INVALID_VALUE: return "an argument is invalid";
    case CUSOLVER_STATUS_ARCH_MISMATCH: return "the GPU lacks a feature";
    case CUSOLVER_STATUS_EXECUTION_FAILED: return "a kernel failed";
    case CUSOLVER_STATUS_INTERNAL_ERROR: return "an internal operation failed";
    case CUSOLVER_STATUS_NOT_SUPPORTED: return "the operation is not supported";
    default: return fmt::format("status {}", static_cast<int>(status));
    }
}

} // namespace

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fail("CUDA", fmt::format("{} ({})", cudaGetErrorString(status), cudaGetErrorName(status)));
}

void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) fail("cuBLAS", cublasGetStatusString(status));
}

void check(cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS) fail("cuSOLVER", describe(status));
}

void check(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_SUCCESS) fail("cuSPARSE", cusparseGetErrorString(status));
}

} // namespace yoke::cuda
