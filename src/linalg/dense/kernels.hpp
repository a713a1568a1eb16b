#pragma once

// What the tile algorithms need of a processor. `CpuKernels` and `CudaKernels` each have, for matrices that are not
// empty and whose dimensions fit an `int`:
//
//     gemm(a, b, c)            C -= A Bᵀ
//     syrk(a, c)               C -= A Aᵀ, in the lower triangle
//     trsm(l, b)               B = B L⁻ᵀ
//     potrf(a, first_column)   A = L, where A = L Lᵀ; fails the task with `NotPositiveDefinite`
//     trsm_leaf                the widest triangle that `trsm` is given (recursive.hpp)

#include <yoke/linalg/dense.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>

namespace yoke::linalg {

/// Picks the vendor's routine for `T`.
template <Number T>
constexpr auto routine(auto for_float, auto for_double) {
    if constexpr (std::same_as<T, float>) {
        return for_float;
    } else {
        return for_double;
    }
}

/// A view's dimensions as BLAS takes them.
struct Dimensions {
    template <class T, Space S>
    explicit Dimensions(MatrixView<T, S> view)
        : rows{static_cast<int>(view.rows())}, cols{static_cast<int>(view.cols())}, ld{static_cast<int>(view.ld())} {}

    int rows;
    int cols;
    int ld;
};

/// Throws unless `potrf` succeeded. Not every library notices a NaN or an infinity, but one anywhere in the triangle
/// ends up on the diagonal, whose `count` elements are `stride` apart.
template <Number T>
void check_pivots(int info, const T* diagonal, std::size_t count, std::size_t stride, std::size_t first_column) {
    if (info < 0) throw Error{"potrf refused an argument"};
    const std::size_t factored = info > 0 ? static_cast<std::size_t>(info - 1) : count;
    std::size_t column = 0;
    while (column < factored && std::isfinite(diagonal[column * stride]) && diagonal[column * stride] > 0) ++column;
    if (column < count) throw NotPositiveDefinite{first_column + column};
}

} // namespace yoke::linalg
