#pragma once

// Sines and cosines from additions and multiplications alone. Unlike a math library's, they vectorize, need nothing
// linked into offloaded code, and are the same on every processor that does not fuse those operations.

#include <yoke/export.hpp>

#include <cstdint>
#include <numbers>

namespace yoke::linalg {

/// A complex number for kernels, which cannot use `std::complex`.
template <class R>
struct Point {
    R x;
    R y;

    YOKE_HOST_DEVICE Point operator+(const Point& other) const { return {x + other.x, y + other.y}; }
    YOKE_HOST_DEVICE Point operator-(const Point& other) const { return {x - other.x, y - other.y}; }
    YOKE_HOST_DEVICE Point operator*(const Point& other) const {
        return {x * other.x - y * other.y, x * other.y + y * other.x};
    }
};

/// The sum over i below `Terms` of `Series::coefficient(i)` times `x` to the i, by Horner's rule.
template <class Series, int Terms, int First = 0, class R>
YOKE_HOST_DEVICE R power_series(R x) {
    constexpr auto coefficient = static_cast<R>(Series::coefficient(First));
    if constexpr (First + 1 == Terms) {
        return coefficient;
    } else {
        return coefficient + x * power_series<Series, Terms, First + 1>(x);
    }
}

/// In t², the Taylor series of cos(t π/2) if `Odd` is 0, and of sin(t π/2) / t if it is 1.
template <int Odd>
struct QuarterTurnSeries {
    YOKE_HOST_DEVICE static constexpr double coefficient(int term) {
        double value = term % 2 == 0 ? 1 : -1;
        for (int factor = 1; factor <= 2 * term + Odd; ++factor) value *= std::numbers::pi / 2 / factor;
        return value;
    }
};

/// The point that is `quarters + rest` quarter turns from (1, 0), where `rest` is from -1/2 to 1/2.
template <class R>
YOKE_HOST_DEVICE Point<R> on_unit_circle(std::uint32_t quarters, R rest) {
    constexpr int terms = sizeof(R) == sizeof(float) ? 5 : 8;
    const R cosine = power_series<QuarterTurnSeries<0>, terms + 1>(rest * rest);
    const R sine = rest * power_series<QuarterTurnSeries<1>, terms>(rest * rest);
    const R x = (quarters & 1) != 0 ? -sine : cosine;
    const R y = (quarters & 1) != 0 ? cosine : sine;
    return {(quarters & 2) != 0 ? -x : x, (quarters & 2) != 0 ? -y : y};
}

} // namespace yoke::linalg
