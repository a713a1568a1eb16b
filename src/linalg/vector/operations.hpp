#pragma once

// The tasks of `axpy` and `scan`. Their vectors have one size, which is not 0, and may be one and the same.

#include "linalg/kernel.hpp"

#include <yoke/access.hpp>
#include <yoke/scalar.hpp>

#ifdef YOKE_LINALG_CUDA
#include <yoke/cuda.hpp>
#endif

#include <span>

namespace yoke::linalg {

/// (alpha, read x, read_write y): y += alpha x.
template <Number T>
struct Axpy;

/// (read in, write total): the sum of `in`, wrapping around.
template <class T>
struct Total;

/// (read in, write out, read before, write after): the inclusive prefix sum, wrapping around. `before` and `after`
/// are lists of one scalar or none. The sums start from the one before, and the last is also stored in the one after.
template <class T>
struct Scan;

template <class T, Space S>
using SumBefore = Views<ScalarLayout<T>, S, false>;
template <class T, Space S>
using SumAfter = Views<ScalarLayout<T>, S, true>;

template <Number T>
struct Kernel<Axpy<T>, cpu::Target> {
    void operator()(T alpha, std::span<const T> x, std::span<T> y) const;
};

template <class T>
struct Kernel<Total<T>, cpu::Target> {
    void operator()(std::span<const T> in, T& total) const;
};

template <class T>
struct Kernel<Scan<T>, cpu::Target> {
    void operator()(std::span<const T> in, std::span<T> out, SumBefore<T, Space::host> before,
                    SumAfter<T, Space::host> after) const;
};

#ifdef YOKE_LINALG_CUDA
template <Number T>
struct Kernel<Axpy<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, T alpha, DeviceSpan<const T> x, DeviceSpan<T> y) const;
};

template <class T>
struct Kernel<Total<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, DeviceSpan<const T> in, DevicePointer<T> total) const;
};

template <class T>
struct Kernel<Scan<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, DeviceSpan<const T> in, DeviceSpan<T> out, SumBefore<T, Space::device> before,
                    SumAfter<T, Space::device> after) const;
};
#endif

} // namespace yoke::linalg
