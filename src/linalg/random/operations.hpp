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

    [[nodiscard]] Draw at(std::uint64_t step) const {
        Draw later = *this;
        later.stream += step;
        return later;
    }
};

/// `(Draw<T> draw, std::uint64_t step, out)`: `out` is a vector or a matrix, and may be empty.
template <Real T>
struct RandomFill;

template <Real T>
struct Kernel<RandomFill<T>, cpu::Target> {
    static void fill(const Draw<T>& draw, MatrixView<T> out);
    void operator()(const Draw<T>& draw, std::uint64_t step, MatrixView<T> out) const { fill(draw.at(step), out); }
    void operator()(const Draw<T>& draw, std::uint64_t step, std::span<T> out) const {
        fill(draw.at(step), {out.data(), out.size(), 1});
    }
};

#ifdef YOKE_LINALG_CUDA
template <Real T>
struct Kernel<RandomFill<T>, cuda::Target> {
    static void fill(cuda::Context& gpu, const Draw<T>& draw, DeviceMatrix<T> out);
    void operator()(cuda::Context& gpu, const Draw<T>& draw, std::uint64_t step, DeviceMatrix<T> out) const {
        fill(gpu, draw.at(step), out);
    }
    void operator()(cuda::Context& gpu, const Draw<T>& draw, std::uint64_t step, DeviceSpan<T> out) const {
        fill(gpu, draw.at(step), {out.data(), out.size(), 1});
    }
};
#endif

} // namespace yoke::linalg
