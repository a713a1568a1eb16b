#pragma once

#include "linalg/kernel.hpp"

#ifdef YOKE_LINALG_CUDA
#include <yoke/cuda.hpp>
#endif

#include <cstdint>
#include <span>

namespace yoke::linalg {

/// The numbers that one task makes: `offset + scale * standard`, where `standard` is N(0, 1) or is from [0, 1).
template <Real T>
struct Draw {
    std::uint64_t seed;
    std::uint64_t stream;
    std::uint64_t first;
    std::uint64_t column_stride; ///< The positions from one column to the next.
    T offset;
    T scale;
    T largest; ///< Rounding must not take a uniform number past it.
    bool is_gaussian;
};

/// `(Draw<T> draw, out)`: `out` is a vector or a matrix, and may be empty.
template <Real T>
struct RandomFill;

template <Real T>
struct Kernel<RandomFill<T>, cpu::Target> {
    void operator()(const Draw<T>& draw, MatrixView<T> out) const;
    void operator()(const Draw<T>& draw, std::span<T> out) const { (*this)(draw, {out.data(), out.size(), 1}); }
};

#ifdef YOKE_LINALG_CUDA
template <Real T>
struct Kernel<RandomFill<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, const Draw<T>& draw, DeviceMatrix<T> out) const;
    void operator()(cuda::Context& gpu, const Draw<T>& draw, DeviceSpan<T> out) const {
        (*this)(gpu, draw, {out.data(), out.size(), 1});
    }
};
#endif

} // namespace yoke::linalg
