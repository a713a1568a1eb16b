#include "kernels.hpp"

#include <fmt/format.h>

namespace yoke::linalg {

NotPositiveDefinite::NotPositiveDefinite(std::size_t column)
    : PivotError{fmt::format("the matrix is not positive definite: the pivot in column {} (counting from 0) is not a "
                             "positive, finite number",
                             column),
                 column} {}

Singular::Singular(std::size_t column, Pivoting pivoting)
    : PivotError{fmt::format("the matrix is singular{}: the pivot in column {} (counting from 0) is zero to working "
                             "precision",
                             pivoting == Pivoting::none ? ", or needs pivoting" : "", column),
                 column} {}

void dense::check_lu_pivots(std::span<const double> magnitudes, std::span<const double> noise, PivotOrigin origin) {
    constexpr double margin = 4; // for the errors that L and U have themselves
    for (std::size_t j = 0; j < magnitudes.size(); ++j) {
        const std::size_t column = origin.first_column + j;
        if (!std::isfinite(magnitudes[j]) || !std::isfinite(noise[j])) {
            throw NotFinite{fmt::format("the matrix is not finite, or its factors overflow: a NaN or an infinity "
                                        "reached the pivot in column {} (counting from 0)",
                                        column)};
        }
        if (magnitudes[j] <= margin * noise[j]) throw Singular{column, origin.pivoting};
    }
}

void dense::fail_solution() {
    throw NotFinite{
        "the solution is not finite: the right-hand side has a NaN or an infinity, or the solve overflowed"};
}

} // namespace yoke::linalg
