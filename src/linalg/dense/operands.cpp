#include "operands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <unordered_set>

namespace yoke::linalg::dense {
namespace {

/// Empty if the ranges leave gaps or overlap, as those with a halo do.
std::optional<std::size_t> length_of(std::span<const Range> ranges) {
    std::size_t length = 0;
    for (const Range range : ranges) {
        if (range.first != length) return std::nullopt;
        length += range.count;
    }
    return length;
}

[[noreturn]] void refuse_sharing(std::string_view routine) {
    throw UsageError{fmt::format("{} cannot write to data that is also one of its inputs", routine)};
}

} // namespace

void Requirements::whole(const Operand& matrix, std::optional<Triangle> triangle) const {
    constexpr std::size_t blas_limit = std::numeric_limits<int>::max() - 1; // a diagonal's stride is ld + 1
    if (!length_of(matrix.rows) || !length_of(matrix.cols)) {
        throw UsageError{fmt::format("{}: the tiles of {} overlap or leave gaps", routine, matrix.name)};
    }
    for (std::size_t j = 0; j < matrix.cols.size(); ++j) {
        for (std::size_t i = 0; i < matrix.rows.size(); ++i) {
            if ((triangle == Triangle::lower && i < j) || (triangle == Triangle::upper && i > j)) continue;
            const Operand::Tile& tile = matrix.tiles[i + j * matrix.rows.size()];
            if (!tile.identity || tile.rows != matrix.rows[i].count || tile.cols != matrix.cols[j].count) {
                throw UsageError{fmt::format("{}: tile ({}, {}) of {} is missing or does not fit the grid", routine, i,
                                             j, matrix.name)};
            }
            if (const std::size_t largest = std::max({tile.rows, tile.cols, tile.ld}); largest > blas_limit) {
                throw UsageError{fmt::format("{}: tile ({}, {}) of {} has a dimension of {}, and BLAS takes at most {}",
                                             routine, i, j, matrix.name, largest, blas_limit)};
            }
        }
    }
}

void Requirements::alike(std::span<const Range> first, std::span<const Range> second, std::string_view what) const {
    if (length_of(first) != length_of(second)) {
        throw UsageError{fmt::format("{} needs as many {}, not {} and {}", routine, what, length_of(first).value_or(0),
                                     length_of(second).value_or(0))};
    }
    if (length_of(first) != 0 && !std::ranges::equal(first, second)) {
        throw UsageError{fmt::format("{} needs as many {}, cut alike", routine, what)};
    }
}

void Requirements::square(const Operand& matrix, std::optional<Triangle> triangle) const {
    whole(matrix, triangle);
    alike(matrix.rows, matrix.cols, "rows as columns in a square matrix");
}

void Requirements::system(const Operand& factors, const Operand& b, std::optional<Triangle> triangle) const {
    square(factors, triangle);
    whole(b);
    alike(factors.rows, b.rows, "rows in A as in B");
    apart(b, factors);
}

void Requirements::apart(const Operand& written, const Operand& other) const {
    std::unordered_set<const void*> outputs;
    for (const Operand::Tile& tile : written.tiles) outputs.insert(tile.identity);
    for (const Operand::Tile& tile : other.tiles) {
        if (outputs.contains(tile.identity)) refuse_sharing(routine);
    }
}

void Requirements::apart(const Handle& written, const Handle& other) const {
    if (written == other) refuse_sharing(routine);
}

} // namespace yoke::linalg::dense
