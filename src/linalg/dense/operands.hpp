#pragma once

// Checks of a routine's operands. They all come before its first task, so that a refused call has no effect.

#include <yoke/linalg/dense.hpp>

#include <optional>
#include <string_view>

namespace yoke::linalg::dense {

/// What the checks need of a tiled matrix, whatever its elements.
struct Operand {
    struct Tile {
        const void* identity; ///< Null for an empty handle.
        std::size_t rows;
        std::size_t cols;
        std::size_t ld;
    };

    template <Number T>
    Operand(std::string_view name, const TiledMatrix<T>& matrix)
        : name{name}, rows{matrix.row_ranges()}, cols{matrix.col_ranges()} {
        for (const Matrix<T>& tile : matrix.tiles()) {
            tiles.push_back(tile ? Tile{tile.state().get(), tile.rows(), tile.cols(), tile.layout().ld} : Tile{});
        }
    }

    std::string_view name;
    std::span<const Range> rows;
    std::span<const Range> cols;
    std::vector<Tile> tiles;
};

/// Each member throws a `UsageError` that names the routine.
struct Requirements {
    /// All the tiles, or those of one triangle, are there and fit the grid and BLAS's integers.
    void whole(const Operand& matrix, std::optional<Triangle> triangle = {}) const;
    /// Two dimensions that meet have the same length and cuts. `what` names them.
    void alike(std::span<const Range> first, std::span<const Range> second, std::string_view what) const;
    /// `matrix` is square, and `whole`.
    void square(const Operand& matrix, std::optional<Triangle> triangle = {}) const;
    /// `factors` is `square`, and can be applied to `b`.
    void system(const Operand& factors, const Operand& b, std::optional<Triangle> triangle = {}) const;
    void apart(const Operand& written, const Operand& other) const;
    void apart(const Handle& written, const Handle& other) const;

    std::string_view routine;
};

} // namespace yoke::linalg::dense
