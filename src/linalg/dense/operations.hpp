#pragma once

// The tasks of the dense algorithms. Each is written once, for the kernels of whichever worker runs it.

#include "cpu_kernels.hpp"
#ifdef YOKE_LINALG_CUDA
#include "cuda_kernels.hpp"
#endif
#include "linalg/kernel.hpp"
#include "recursive.hpp"

namespace yoke::linalg::dense {

/// Derived classes have a `name`, and `run(kernels, arguments...)`.
template <Number T>
struct TileOperation {
    using TileElement = T;
};

/// No tile is empty. If β is 0, `c` has undefined contents.
template <Number T>
struct Gemm : TileOperation<T> {
    static constexpr std::string_view name = "gemm";
    static void run(const auto& kernels, const Product<T>& product, auto a, auto b, auto c) {
        kernels.gemm(product, a, b, c);
    }
};

/// C = β C: a product over no terms.
template <Number T>
struct Scale : TileOperation<T> {
    static constexpr std::string_view name = "scale";
    static void run(const auto& kernels, T beta, auto c) {
        kernels.gemm({.beta = beta}, c.block(0, 0, c.rows(), 0), c.block(0, 0, 0, c.cols()), c);
    }
};

/// C -= op(A) op(B).
template <Number T>
struct Update : TileOperation<T> {
    static constexpr std::string_view name = "update";
    static void run(const auto& kernels, Op on_a, Op on_b, auto a, auto b, auto c) {
        if (!is_empty(a) && !is_empty(b)) kernels.gemm({on_a, on_b, -1, 1}, a, b, c);
    }
};

template <Number T>
struct Herk : TileOperation<T> {
    static constexpr std::string_view name = "herk";
    static void run(const auto& kernels, Triangle triangle, auto a, auto c) {
        if (!is_empty(a)) kernels.herk(triangle, a, c);
    }
};

template <Number T>
struct Trsm : TileOperation<T> {
    static constexpr std::string_view name = "trsm";
    static void run(const auto& kernels, System system, bool gives_solution, auto t, auto b) {
        if (is_empty(b)) return;
        trsm(kernels, system, t, b);
        if (gives_solution) kernels.check_solution(b);
    }
};

template <Number T>
struct Potrf : TileOperation<T> {
    static constexpr std::string_view name = "potrf";
    static void run(const auto& kernels, Triangle triangle, auto a, std::size_t first_column) {
        if (!is_empty(a)) kernels.potrf(triangle, a, first_column);
    }
};

/// This and `Panel` check their pivots against the diagonal tile alone, which stops a factorization at the first that
/// is zero or not finite.
template <Number T>
struct Getrf : TileOperation<T> {
    static constexpr std::string_view name = "getrf";
    static void run(const auto& kernels, auto a, std::size_t first_column) {
        if (is_empty(a)) return;
        kernels.getrf(a);
        kernels.check_lu(a, {}, {}, {first_column, Pivoting::none});
    }
};

template <Number T>
struct Panel : TileOperation<T> {
    static constexpr std::string_view name = "panel";
    static void run(const auto& kernels, auto panel, auto pivots, std::size_t first_column) {
        if (is_empty(panel[0])) return;
        kernels.getrf(panel, pivots);
        kernels.check_lu(panel[0], {}, {}, {first_column, Pivoting::partial});
    }
};

template <Number T>
struct Exchange : TileOperation<T> {
    static constexpr std::string_view name = "exchange";
    static void run(const auto& kernels, auto pivots, auto lower, const ColumnPart& part, auto top) {
        if (!is_empty(top)) kernels.exchange(pivots, lower, part, top);
    }
};

template <Number T>
struct CheckLu : TileOperation<T> {
    static constexpr std::string_view name = "check_lu";
    static void run(const auto& kernels, auto diagonal, auto left, auto above, PivotOrigin origin) {
        if (!is_empty(diagonal)) kernels.check_lu(diagonal, list_of(left), list_of(above), origin);
    }
};

template <class Operation>
concept OnTiles = requires { typename Operation::TileElement; };

} // namespace yoke::linalg::dense

namespace yoke::linalg {

template <dense::OnTiles Operation>
struct Kernel<Operation, cpu::Target> {
    void operator()(const auto&... arguments) const {
        Operation::run(dense::CpuKernels<typename Operation::TileElement>{}, arguments...);
    }
};

#ifdef YOKE_LINALG_CUDA
template <dense::OnTiles Operation>
struct Kernel<Operation, cuda::Target> {
    void operator()(cuda::Context& gpu, const auto&... arguments) const {
        Operation::run(dense::CudaKernels<typename Operation::TileElement>{gpu}, arguments...);
    }
};
#endif

} // namespace yoke::linalg
