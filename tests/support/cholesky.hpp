#pragma once

// Checks of the Cholesky factorization that any machine can run.

#include "support/helpers.hpp"

#include <yoke/linalg/dense.hpp>

#include <cmath>
#include <numbers>
#include <random>

namespace yoke::test {

/// A = L Lᵀ for a known, well-conditioned L. A marker fills the upper triangle and the padding.
template <class T>
class KnownFactorization {
public:
    explicit KnownFactorization(std::size_t n) : n_{n}, memory_((n + padding) * n, marker) {
        for (std::size_t col = 0; col < n; ++col) {
            for (std::size_t row = col; row < n; ++row) {
                double entry = 0;
                for (std::size_t k = 0; k <= col; ++k) entry += factor(row, k) * factor(col, k);
                view()(row, col) = static_cast<T>(entry);
            }
        }
    }

    MatrixView<T> view() { return {memory_.data(), n_, n_, n_ + padding}; }

    testing::AssertionResult is_factored() {
        const double tolerance = 200 * static_cast<double>(std::numeric_limits<T>::epsilon());
        for (std::size_t col = 0; col < n_; ++col) {
            for (std::size_t row = 0; row < n_ + padding; ++row) {
                const double expected = row < col || row >= n_ ? marker : factor(row, col);
                const double actual = view()(row, col);
                if (std::abs(actual - expected) <= tolerance) continue;
                return testing::AssertionFailure() << actual << " at " << row << ", " << col << " is not " << expected;
            }
        }
        return testing::AssertionSuccess();
    }

private:
    static constexpr std::size_t padding = 3;
    static constexpr T marker = -77;

    [[nodiscard]] double factor(std::size_t row, std::size_t col) const {
        return row == col ? 2 : (static_cast<double>((row * 7 + col * 13) % 17) - 8) / static_cast<double>(8 * n_);
    }

    std::size_t n_;
    std::vector<T> memory_;
};

template <class T>
void expect_factorizations(Runtime& rt) {
    using Case = std::pair<std::size_t, std::size_t>;
    for (const auto& [n, tile] : {Case{1, 8}, Case{7, 1}, Case{64, 16}, Case{97, 32}, Case{150, 0}}) {
        KnownFactorization<T> problem{n};
        const auto a = rt.borrow(problem.view());
        if (tile == 0) {
            linalg::cholesky(rt, a);
        } else {
            linalg::cholesky(rt, a.tiles(tile));
        }
        rt.wait();
        EXPECT_TRUE(problem.is_factored()) << "size " << n << ", tile " << tile;
    }
}

/// A Gaussian kernel on a grid, shifted to a condition number near `condition`. Its factor's diagonal blocks are
/// ill-conditioned too, so a triangular solve that trades stability for speed leaves a large residual.
template <class T>
void expect_small_residual(Runtime& rt, double condition) {
    constexpr std::size_t n = 700;
    constexpr double width = 20;
    std::vector<T> by_distance(n);
    for (std::size_t d = 0; d < n; ++d) {
        const double entry = std::exp(-std::pow(static_cast<double>(d) / width, 2));
        by_distance[d] = static_cast<T>(entry < 1e-18 ? 0 : entry); // subnormal numbers would only slow it down
    }
    const double norm = width * std::sqrt(std::numbers::pi);
    by_distance[0] += static_cast<T>(norm / condition);

    std::vector<T> memory(n * n);
    const MatrixView<T> l{memory.data(), n, n};
    for (std::size_t col = 0; col < n; ++col) std::copy_n(by_distance.begin(), n - col, &l(col, col));
    const auto a = rt.borrow(l);
    linalg::cholesky(rt, a.tiles(300));
    rt.wait();

    // ‖A x − L Lᵀ x‖ for an x of unit length.
    std::minstd_rand random;
    std::vector<double> x(n);
    for (double& entry : x) entry = (random() % 2 == 0 ? 1 : -1) / std::sqrt(static_cast<double>(n));
    std::vector<double> difference(n);
    for (std::size_t col = 0; col < n; ++col) {
        double half = 0;
        for (std::size_t row = col; row < n; ++row) half += l(row, col) * x[row];
        for (std::size_t row = col; row < n; ++row) difference[row] += l(row, col) * half;
        for (std::size_t row = 0; row < n; ++row) {
            difference[row] -= by_distance[std::max(row, col) - std::min(row, col)] * x[col];
        }
    }
    const double residual =
        std::sqrt(std::inner_product(difference.begin(), difference.end(), difference.begin(), 0.0));
    EXPECT_LE(residual / norm, 16 * static_cast<double>(std::numeric_limits<T>::epsilon()));
}

inline void expect_stability(Runtime& rt) {
    expect_small_residual<float>(rt, 1e4);
    expect_small_residual<double>(rt, 1e10);
}

template <class T>
void expect_failing_columns(Runtime& rt) {
    for (const T pivot : {T{-1}, std::numeric_limits<T>::quiet_NaN()}) {
        for (const std::size_t column : {0U, 31U, 32U, 45U, 69U}) {
            KnownFactorization<T> problem{70};
            problem.view()(column, column) = pivot;
            const auto a = rt.borrow(problem.view());
            linalg::cholesky(rt, a.tiles(32));
            try {
                rt.wait();
                ADD_FAILURE() << "no error for " << pivot << " in column " << column;
            } catch (const linalg::NotPositiveDefinite& error) {
                EXPECT_EQ(error.column(), column);
            }
        }
    }
}

} // namespace yoke::test
