#pragma once

// The one loop body of the transform, for CPUs, CUDA and OpenACC.

#include "linalg/unit_circle.hpp"

#include <array>
#include <cstddef>
#include <cstdint>

namespace yoke::linalg {

/// Which outputs of which transform a task computes.
struct DftBlock {
    std::uint64_t n;
    std::uint64_t first;
    bool backward;
};

/// The powers of exp(2πi/n), for n below 2⁶⁰. An exponent is kept below n by subtraction, so it is exact.
template <class R>
class RootsOfUnity {
public:
    YOKE_HOST_DEVICE explicit RootsOfUnity(std::uint64_t n) : n_{n}, inverse_{1 / static_cast<R>(n)} {}

    [[nodiscard]] YOKE_HOST_DEVICE std::uint64_t sum(std::uint64_t a, std::uint64_t b) const {
        return a + b < n_ ? a + b : a + b - n_;
    }

    /// Whole quarter turns come off in integers, so that only a small angle is rounded.
    [[nodiscard]] YOKE_HOST_DEVICE Point<R> power(std::uint64_t exponent) const {
        const auto quarters = static_cast<std::uint32_t>(static_cast<R>(8 * exponent + n_) * inverse_ / 2);
        const auto rest = static_cast<std::int64_t>(4 * exponent - quarters * n_);
        return on_unit_circle(quarters, static_cast<R>(rest) * inverse_);
    }

    /// Fills `table` with the powers 0, `step`, 2 `step`, ..., and returns the next exponent.
    template <std::size_t Size>
    YOKE_HOST_DEVICE std::uint64_t tabulate(std::uint64_t step, std::array<Point<R>, Size>& table) const {
        std::uint64_t exponent = 0;
        for (Point<R>& entry : table) {
            entry = power(exponent);
            exponent = sum(exponent, step);
        }
        return exponent;
    }

private:
    std::uint64_t n_;
    R inverse_;
};

/// Computes one output. `x` and `y` alternate real and imaginary parts.
///
/// The input is read as pages of rows of lanes. A term's factor is the product of its page's, its row's and its lane's,
/// so the inner loop only multiplies and adds, and no factor comes from a recurrence that would gather error.
template <class R>
struct DftBody {
    static constexpr std::size_t lanes = 8;
    static constexpr std::size_t page_rows = 32;
    using LaneFactors = std::array<Point<R>, lanes>;
    using RowFactors = std::array<Point<R>, page_rows>;

    YOKE_HOST_DEVICE void operator()(std::size_t i, DftBlock block, const R* x, R* y) const {
        const std::uint64_t k = block.first + i;
        const RootsOfUnity<R> roots{block.n};
        LaneFactors of_lane;
        RowFactors of_row;
        const std::uint64_t row_step = roots.tabulate(block.backward || k == 0 ? k : block.n - k, of_lane);
        const std::uint64_t page_step = roots.tabulate(row_step, of_row);

        // What is left over after the last row has the indices -1, -2, ... modulo n.
        Point<R> total{};
        for (std::size_t back = 1; back <= block.n % lanes; ++back) {
            const R* const term = x + 2 * (block.n - back);
            total = total + Point<R>{term[0], term[1]} * Point<R>{of_lane[back].x, -of_lane[back].y};
        }

        // Kahan's summation keeps the error from growing with the number of pages.
        Point<R> excess{};
        std::uint64_t exponent = 0;
        for (std::uint64_t row = 0, rows = block.n / lanes; row < rows; row += page_rows) {
            const std::size_t count = rows - row < page_rows ? rows - row : page_rows;
            const Point<R> page =
                sum_page(x + 2 * lanes * row, count, of_row, of_lane) * roots.power(exponent) - excess;
            const Point<R> next = total + page;
            excess = (next - total) - page;
            total = next;
            exponent = roots.sum(exponent, page_step);
        }
        y[2 * i] = total.x;
        y[2 * i + 1] = total.y;
    }

    YOKE_HOST_DEVICE static Point<R> sum_page(const R* x, std::size_t rows, const RowFactors& of_row,
                                              const LaneFactors& of_lane) {
        std::array<R, 2 * lanes> by_cosine{};
        std::array<R, 2 * lanes> by_sine{};
        for (std::size_t row = 0; row < rows; ++row) {
            const Point<R>& factor = of_row[row];
#if !defined(__CUDACC__) && !defined(_OPENACC)
#pragma GCC unroll 4 // unrolled in full, this would leave GCC to vectorize over rows, at a fraction of the speed
#endif
            for (std::size_t part = 0; part < 2 * lanes; ++part) {
                by_cosine[part] += x[2 * lanes * row + part] * factor.x;
                by_sine[part] += x[2 * lanes * row + part] * factor.y;
            }
        }
        Point<R> total{};
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const std::size_t at = 2 * lane;
            total = total + Point<R>{by_cosine[at] - by_sine[at + 1], by_cosine[at + 1] + by_sine[at]} * of_lane[lane];
        }
        return total;
    }
};

} // namespace yoke::linalg
