#pragma once

// The task of `spmv`.

#include "linalg/kernel.hpp"
#include "linalg/sparse/tile.hpp"

#ifdef YOKE_LINALG_CUDA
#include <yoke/cuda.hpp>
#endif

#include <span>

namespace yoke::linalg {

/// (alpha, read a, read x, beta, write or read_write y): y = alpha a x + beta y. If `beta` is 0, `y` is not read.
/// `x` has `a.cols` elements and `y` has `a.rows`. There is at least one row, but may be no entry and no column.
template <Number T>
struct Spmv;

template <Number T>
struct Kernel<Spmv<T>, cpu::Target> {
    void operator()(T alpha, SparseTile<const T> a, std::span<const T> x, T beta, std::span<T> y) const;
};

#ifdef YOKE_LINALG_CUDA
template <Number T>
struct Kernel<Spmv<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, T alpha, SparseTile<const T> a, DeviceSpan<const T> x, T beta,
                    DeviceSpan<T> y) const;
};
#endif

} // namespace yoke::linalg
