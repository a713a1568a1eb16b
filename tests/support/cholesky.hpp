#pragma once

// Checks of the Cholesky factorization that any machine can run.

#include "support/helpers.hpp"

#include <yoke/linalg.hpp>

#include <cmath>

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
