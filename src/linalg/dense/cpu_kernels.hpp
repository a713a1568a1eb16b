#pragma once

#include "kernels.hpp"

namespace yoke::linalg {

template <Number T>
struct CpuKernels {
    using In = MatrixView<const T>;
    using InOut = MatrixView<T>;

    static constexpr std::size_t trsm_leaf = 48;

    static void gemm(In a, In b, InOut c);
    static void syrk(In a, InOut c);
    static void trsm(In l, InOut b);
    static void potrf(InOut a, std::size_t first_column);
};

} // namespace yoke::linalg
