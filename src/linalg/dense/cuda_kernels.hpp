#pragma once

#include "cuda_trsm.hpp"
#include "kernels.hpp"

#include <yoke/cuda.hpp>

namespace yoke::linalg {

template <Number T>
class CudaKernels {
public:
    using In = DeviceMatrix<const T>;
    using InOut = DeviceMatrix<T>;

    static constexpr std::size_t trsm_leaf = max_trsm_width;

    explicit CudaKernels(cuda::Context& gpu) : gpu_{&gpu} {}

    void gemm(In a, In b, InOut c) const;
    void syrk(In a, InOut c) const;
    void trsm(In l, InOut b) const;
    void potrf(InOut a, std::size_t first_column) const;

private:
    cuda::Context* gpu_;
};

} // namespace yoke::linalg
