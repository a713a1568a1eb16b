#pragma once

/// @file
/// Matrices whose tiles are spread over the ranks.

#include <yoke/mpi/data.hpp>

#include <variant>

namespace yoke::mpi {

/// Deals tiles out over a grid of ranks, as ScaLAPACK does.
struct BlockCyclic {
    int grid_rows = 0; ///< If both are 0, the squarest grid of all ranks.
    int grid_cols = 0;
    bool row_major = true; ///< Whether consecutive ranks share a row of the grid.
    int first_row = 0;     ///< Where in the grid the first tile is.
    int first_col = 0;
};

/// The owner of each tile. It must give the same answers on every rank.
using Mapping = std::function<int(std::size_t tile_row, std::size_t tile_col)>;
using Distribution = std::variant<BlockCyclic, Mapping>;

/// The rows and columns of a tile; those on the last row and column of a matrix may be fewer.
struct TileSize {
    TileSize(std::size_t size) : rows{size}, cols{size} {}
    TileSize(std::size_t tile_rows, std::size_t tile_cols) : rows{tile_rows}, cols{tile_cols} {}

    std::size_t rows;
    std::size_t cols;
};

/// What a `TiledMatrix` is apart from the type of its elements. Copies refer to the same data.
class YOKE_API Tiling {
public:
    [[nodiscard]] std::size_t rows() const { return rows_; }
    [[nodiscard]] std::size_t cols() const { return cols_; }
    [[nodiscard]] std::size_t tile_rows() const { return row_ranges_.size(); }
    [[nodiscard]] std::size_t tile_cols() const { return col_ranges_.size(); }
    [[nodiscard]] const std::vector<Range>& row_ranges() const { return row_ranges_; }
    [[nodiscard]] const std::vector<Range>& col_ranges() const { return col_ranges_; }

    /// Throws `UsageError` outside the grid. The handle is valid as long as the matrix.
    [[nodiscard]] Handle tile(std::size_t tile_row, std::size_t tile_col) const {
        if (tile_row >= tile_rows() || tile_col >= tile_cols()) refuse_tile();
        const int home = mapping_ ? mapped(tile_row, tile_col) : row_ranks_[tile_row] + col_ranks_[tile_col];
        return Handle{{collection_.get(), tile_row + tile_col * tile_rows(), home}};
    }
    [[nodiscard]] int owner(std::size_t tile_row, std::size_t tile_col) const {
        return tile(tile_row, tile_col).owner();
    }
    /// Whether both refer to the same data.
    [[nodiscard]] bool is_same(const Tiling& other) const { return collection_ == other.collection_; }
    /// The grid, if the matrix is block-cyclic and none of its tiles has migrated.
    [[nodiscard]] std::optional<BlockCyclic> grid() const;

private:
    friend class Cluster;

    [[noreturn]] static void refuse_tile();
    [[nodiscard]] int mapped(std::size_t tile_row, std::size_t tile_col) const;

    std::size_t rows_ = 0;
    std::size_t cols_ = 0;
    int ranks_ = 0;
    std::vector<Range> row_ranges_;
    std::vector<Range> col_ranges_;
    BlockCyclic grid_;
    /// A tile's owner is the sum of what its row and its column add.
    std::vector<int> row_ranks_;
    std::vector<int> col_ranks_;
    Mapping mapping_;
    std::shared_ptr<detail::Collection> collection_;
};

/// A grid of distributed matrices that together form one. A rank keeps no record of a tile until it uses it.
template <Element T>
class TiledMatrix : public Tiling {
public:
    TiledMatrix() = default;
    explicit TiledMatrix(Tiling tiling) : Tiling{std::move(tiling)} {}

    /// The handle is valid as long as the matrix.
    [[nodiscard]] Matrix<T> operator()(std::size_t tile_row, std::size_t tile_col) const {
        return Matrix<T>{tile(tile_row, tile_col)};
    }
};

} // namespace yoke::mpi
