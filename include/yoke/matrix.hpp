#pragma once

#include <yoke/blocks.hpp>
#include <yoke/data.hpp>
#include <yoke/error.hpp>

namespace yoke {

template <Element T>
class Matrix;
template <Element T>
class TiledMatrix;

/// The shape of a `Matrix`.
template <Element T>
struct MatrixLayout {
    using Handle = Matrix<T>;

    std::size_t rows = 0;
    std::size_t cols = 0;
    std::size_t ld = rows; ///< Elements between the starts of two columns on the host.

    [[nodiscard]] std::array<Part, 1> parts() const { return {Part::of<T>(rows).repeated(cols, ld)}; }

    template <class B>
    [[nodiscard]] auto view(B buffers) const {
        return MatrixView<typename B::template Qualified<T>, B::space>{buffers.template pointer<T>(0), rows, cols,
                                                                       buffers.packed() ? rows : ld};
    }
};

/// A column-major matrix. A task sees a `MatrixView<T>` on the host and a `DeviceMatrix<T>` on a device.
template <Element T>
class Matrix : public Data<MatrixLayout<T>> {
public:
    using Data<MatrixLayout<T>>::Data;

    [[nodiscard]] std::size_t rows() const { return this->layout().rows; }
    [[nodiscard]] std::size_t cols() const { return this->layout().cols; }

    /// Tiles that share this matrix's memory. `split(4, 1)` gives four blocks of rows.
    [[nodiscard]] TiledMatrix<T> split(const Blocks& row_blocks, const Blocks& col_blocks, Halo halo = {}) const {
        const std::size_t ld = this->layout().ld;
        auto row_ranges = row_blocks.cut(rows(), halo.width);
        auto col_ranges = col_blocks.cut(cols(), halo.width);
        std::vector<Piece<MatrixLayout<T>>> pieces;
        for (const Range col : col_ranges) {
            for (const Range row : row_ranges) {
                pieces.push_back({{row.count, col.count, ld}, {(row.first + col.first * ld) * sizeof(T)}});
            }
        }
        return {std::move(row_ranges), std::move(col_ranges),
                this->partition(pieces, halo.width > 0 ? Overlap::read_only : Overlap::ruled_out)};
    }

    /// Square tiles of `size`; those on the last row and column may be smaller.
    [[nodiscard]] TiledMatrix<T> tiles(std::size_t size) const {
        return split(Blocks::of_size(size), Blocks::of_size(size));
    }
};

/// A grid of matrices that together form one.
template <Element T>
class TiledMatrix {
public:
    TiledMatrix() = default;
    /// `tiles` lists the grid column by column.
    TiledMatrix(std::vector<Range> row_ranges, std::vector<Range> col_ranges, std::vector<Matrix<T>> tiles)
        : row_ranges_{std::move(row_ranges)}, col_ranges_{std::move(col_ranges)}, tiles_{std::move(tiles)} {
        if (tiles_.size() != tile_rows() * tile_cols()) throw UsageError{"the tiles do not fill the grid"};
    }

    [[nodiscard]] std::size_t rows() const { return length(row_ranges_); }
    [[nodiscard]] std::size_t cols() const { return length(col_ranges_); }
    /// How many rows of tiles there are.
    [[nodiscard]] std::size_t tile_rows() const { return row_ranges_.size(); }
    /// How many columns of tiles there are.
    [[nodiscard]] std::size_t tile_cols() const { return col_ranges_.size(); }

    /// The rows that each row of tiles covers.
    [[nodiscard]] const std::vector<Range>& row_ranges() const { return row_ranges_; }
    /// The columns that each column of tiles covers.
    [[nodiscard]] const std::vector<Range>& col_ranges() const { return col_ranges_; }

    /// Throws `UsageError` outside the grid.
    [[nodiscard]] const Matrix<T>& operator()(std::size_t tile_row, std::size_t tile_col) const {
        if (tile_row >= tile_rows() || tile_col >= tile_cols()) throw UsageError{"the tile is outside the matrix"};
        return tiles_[tile_row + tile_col * tile_rows()];
    }

    /// All tiles, column by column.
    [[nodiscard]] const std::vector<Matrix<T>>& tiles() const { return tiles_; }

private:
    static std::size_t length(const std::vector<Range>& ranges) {
        return ranges.empty() ? 0 : ranges.back().first + ranges.back().count;
    }

    std::vector<Range> row_ranges_;
    std::vector<Range> col_ranges_;
    std::vector<Matrix<T>> tiles_;
};

} // namespace yoke
