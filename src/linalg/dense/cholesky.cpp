#include <yoke/linalg/dense.hpp>

#include "recursive.hpp"
#include "tile_codelet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <vector>

namespace yoke::linalg {
namespace {

// For policies that do not find the critical path themselves. More would keep `auto` from ordering for reuse.
constexpr Priority diagonal_first{1};

/// Checks everything before the first task, so that a refused call has no effect.
template <Number T>
void validate(const TiledMatrix<T>& a) {
    if (a.rows() != a.cols()) {
        throw UsageError{fmt::format("cholesky needs a square matrix, not {} by {}", a.rows(), a.cols())};
    }
    if (a.row_ranges() != a.col_ranges()) throw UsageError{"cholesky needs rows and columns that are cut alike"};

    constexpr std::size_t blas_limit = std::numeric_limits<int>::max() - 1; // a diagonal's stride is ld + 1
    for (std::size_t j = 0; j < a.tile_cols(); ++j) {
        for (std::size_t i = j; i < a.tile_rows(); ++i) {
            const Matrix<T>& tile = a(i, j);
            if (!tile || tile.rows() != a.row_ranges()[i].count || tile.cols() != a.col_ranges()[j].count) {
                throw UsageError{fmt::format("cholesky: tile ({}, {}) is missing or does not fit the grid", i, j)};
            }
            const std::size_t largest = std::max({tile.rows(), tile.cols(), tile.layout().ld});
            if (largest > blas_limit) {
                throw UsageError{fmt::format("cholesky: tile ({}, {}) has a dimension of {}, and BLAS takes at most {}",
                                             i, j, largest, blas_limit)};
            }
        }
    }
}

/// BLAS refuses the leading dimension of an empty tile, and there is nothing to do there.
std::vector<std::size_t> occupied(const std::vector<Range>& ranges) {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < ranges.size(); ++index) {
        if (ranges[index].count > 0) indices.push_back(index);
    }
    return indices;
}

} // namespace

NotPositiveDefinite::NotPositiveDefinite(std::size_t column)
    : Error{fmt::format("the matrix is not positive definite: the pivot in column {} (counting from 0) is not a "
                        "positive, finite number",
                        column)},
      column_{column} {}

template <Number T>
void cholesky(Runtime& rt, const TiledMatrix<T>& a) {
    static const auto factor =
        tile_codelet<T>("potrf", [](const auto& kernels, auto tile, std::size_t first) { kernels.potrf(tile, first); });
    static const auto solve = tile_codelet<T>("trsm", [](const auto& kernels, auto... at) { trsm(kernels, at...); });
    static const auto square = tile_codelet<T>("syrk", [](const auto& kernels, auto... at) { kernels.syrk(at...); });
    static const auto update = tile_codelet<T>("gemm", [](const auto& kernels, auto... at) { kernels.gemm(at...); });

    validate(a);
    const std::vector<Range>& ranges = a.col_ranges();
    const std::vector<std::size_t> live = occupied(ranges);
    const std::size_t count = live.size();
    const auto tile = [&](std::size_t i, std::size_t j) -> const Matrix<T>& { return a(live[i], live[j]); };
    const auto width = [&](std::size_t i) { return static_cast<double>(ranges[live[i]].count); };

    for (std::size_t k = 0; k < count; ++k) {
        rt.submit(factor, read_write(tile(k, k)), ranges[live[k]].first, Flops{width(k) * width(k) * width(k) / 3},
                  diagonal_first);
        for (std::size_t i = k + 1; i < count; ++i) {
            rt.submit(solve, read(tile(k, k)), read_write(tile(i, k)), Flops{width(i) * width(k) * width(k)});
        }
        for (std::size_t j = k + 1; j < count; ++j) {
            rt.submit(square, read(tile(j, k)), read_write(tile(j, j)), Flops{width(j) * width(j) * width(k)});
            for (std::size_t i = j + 1; i < count; ++i) {
                rt.submit(update, read(tile(i, k)), read(tile(j, k)), read_write(tile(i, j)),
                          Flops{2 * width(i) * width(j) * width(k)});
            }
        }
    }
}

template void cholesky(Runtime&, const TiledMatrix<float>&);
template void cholesky(Runtime&, const TiledMatrix<double>&);

} // namespace yoke::linalg
