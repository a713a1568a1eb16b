#pragma once

#include "cuda_trsm.hpp"
#include "kernels.hpp"

#include <yoke/cuda.hpp>

#include <limits>

namespace yoke::linalg::dense {

template <Number T>
class YOKE_API CudaKernels {
public:
    using In = DeviceMatrix<const T>;
    using InOut = DeviceMatrix<T>;
    using InOutTiles = Views<MatrixLayout<T>, Space::device, true>;

    static constexpr std::size_t trsm_leaf = Real<T> ? max_trsm_width : std::numeric_limits<int>::max();

    explicit CudaKernels(cuda::Context& gpu) : gpu_{&gpu} {}

    void gemm(const Product<T>& product, In a, In b, InOut c) const;
    void herk(Triangle triangle, In a, InOut c) const;
    void trsm(System system, In t, InOut b) const;
    void potrf(Triangle triangle, InOut a, std::size_t first_column) const;
    void getrf(InOut a) const;
    void getrf(InOutTiles panel, DeviceSpan<int> pivots) const;
    void exchange(DeviceSpan<const int> pivots, InOutTiles lower, const ColumnPart& part, InOut top) const;
    void check_lu(In diagonal, std::span<const In> left, std::span<const In> above, PivotOrigin origin) const;
    void check_solution(In x) const;

private:
    cuda::Context* gpu_;
};

} // namespace yoke::linalg::dense
