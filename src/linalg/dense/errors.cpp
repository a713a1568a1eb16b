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
    for (std::size_t j = 0; j < magnitudes.size(); ++j) {
        if (!std::isfinite(magnitudes[j]) || !std::isfinite(noise[j])) fail_matrix();
        if (magnitudes[j] <= pivot_margin * noise[j]) throw Singular{origin.first_column + j, origin.pivoting};
    }
}

void dense::fail_matrix() {
    throw NotFinite{"the matrix is not finite: it has a NaN or an infinity, or its factors overflowed"};
}

void dense::fail_solution() {
    throw NotFinite{
        "the solution is not finite: the right-hand side has a NaN or an infinity, or the solve overflowed"};
}

} // namespace yoke::linalg
