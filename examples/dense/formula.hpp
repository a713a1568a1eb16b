#pragma once

#include <yoke/linalg/number.hpp>
#include <yoke/views.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace example {

/// A random matrix whose elements are a function of their position. Any process can make any tile of it, and a result
/// can be checked without a second copy.
struct Formula {
    enum class Shape : std::uint8_t {
        general,
        heavy_diagonal, ///< It needs no pivoting.
        positive_definite,
    };

    std::size_t rows = 0;
    std::size_t cols = 0;
    Shape shape = Shape::general;
    std::uint64_t seed = 0;

    template <yoke::linalg::Number T>
    [[nodiscard]] T at(std::size_t row, std::size_t col) const {
        using Real = yoke::linalg::RealOf<T>;
        // The random part has a norm below 0.9 √n. A much heavier diagonal would hide a wrong tile.
        if (row == col && shape != Shape::general) return static_cast<Real>(std::sqrt(static_cast<double>(rows)) + 1);
        const bool is_mirrored = shape == Shape::positive_definite && row < col;
        const std::uint64_t key = (seed << 56) + 2 * (is_mirrored ? col * cols + row : row * cols + col) + 1;
        const auto real = static_cast<Real>(uniform(key));
        if constexpr (yoke::linalg::Complex<T>) {
            return {real, static_cast<Real>(is_mirrored ? -uniform(key + 1) : uniform(key + 1))};
        } else {
            return real;
        }
    }

    /// A number in [-0.5, 0.5), from SplitMix64's mixing steps.
    static double uniform(std::uint64_t key) {
        key *= 0x9e3779b97f4a7c15;
        key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9;
        key = (key ^ (key >> 27)) * 0x94d049bb133111eb;
        return static_cast<double>(static_cast<std::int64_t>(key)) * 0x1p-64;
    }
};

/// Fills `tile` with the block of `formula` that starts at (`top`, `left`).
template <yoke::linalg::Number T>
void fill_tile(yoke::MatrixView<T> tile, const Formula& formula, std::size_t top, std::size_t left);

} // namespace example
