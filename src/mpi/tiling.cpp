#include "cluster_state.hpp"

#include <yoke/mpi/redistribute.hpp>

#include <fmt/format.h>

namespace yoke::mpi {
namespace {

BlockCyclic completed(BlockCyclic grid, int ranks) {
    if (grid.grid_rows == 0 && grid.grid_cols == 0) {
        for (int rows = 1; rows <= ranks / rows; ++rows) {
            if (ranks % rows == 0) grid.grid_rows = rows;
        }
        grid.grid_cols = ranks / grid.grid_rows;
    }
    if (grid.grid_rows < 1 || grid.grid_cols < 1 || grid.grid_rows > ranks / grid.grid_cols) {
        throw UsageError{
            fmt::format("a grid of {} by {} does not fit {} rank(s)", grid.grid_rows, grid.grid_cols, ranks)};
    }
    if (grid.first_row < 0 || grid.first_row >= grid.grid_rows || grid.first_col < 0 ||
        grid.first_col >= grid.grid_cols)
        throw UsageError{"the place of the first tile is outside the grid"};
    return grid;
}

std::vector<int> deal(std::size_t tiles, int first, int places, int stride) {
    std::vector<int> ranks(tiles);
    for (int place = first; int& rank : ranks) {
        rank = place * stride;
        place = (place + 1) % places;
    }
    return ranks;
}

/// Where the ranges that are held lie once the others are left out. The last element is their total.
std::vector<std::size_t> local_offsets(const std::vector<Range>& ranges, const std::vector<bool>& is_held) {
    std::vector<std::size_t> offsets{0};
    for (std::size_t index = 0; index < ranges.size(); ++index) {
        offsets.push_back(offsets.back() + (is_held[index] ? ranges[index].count : 0));
    }
    return offsets;
}

} // namespace

void Tiling::refuse_tile() {
    throw UsageError{"the tile is outside the matrix"};
}

int Tiling::mapped(std::size_t tile_row, std::size_t tile_col) const {
    const int rank = mapping_(tile_row, tile_col);
    if (rank >= 0 && rank < ranks_) return rank;
    throw UsageError{fmt::format("the mapping gives tile ({}, {}) to rank {}, in a cluster of {}", tile_row, tile_col,
                                 rank, ranks_)};
}

std::optional<BlockCyclic> Tiling::grid() const {
    return collection_ && !mapping_ && collection_->migrated.empty() ? std::optional{grid_} : std::nullopt;
}

Tiling Cluster::create_tiling(std::size_t rows, std::size_t cols, TileSize tile, Distribution distribution,
                              ShapeOfTile shape) {
    constexpr std::size_t most_tiles_across = std::size_t{1} << 24;
    constexpr std::size_t most_tiles = std::size_t{1} << 34;
    if (tile.rows == 0 || tile.cols == 0) throw UsageError{"a tile must have a row and a column"};
    std::ignore = shape(rows, cols)->part(0); // refuses a size that overflows
    const std::size_t down = rows / tile.rows;
    const std::size_t across = cols / tile.cols;
    if (std::max(down, across) > most_tiles_across || down * across > most_tiles) {
        throw UsageError{fmt::format("{} by {} tiles are too many; make them larger", down, across)};
    }

    Tiling tiling;
    tiling.rows_ = rows;
    tiling.cols_ = cols;
    tiling.ranks_ = size();
    if (rows > 0) tiling.row_ranges_ = Blocks::of_size(tile.rows).cut(rows);
    if (cols > 0) tiling.col_ranges_ = Blocks::of_size(tile.cols).cut(cols);
    if (const auto* wanted = std::get_if<BlockCyclic>(&distribution)) {
        const BlockCyclic grid = tiling.grid_ = completed(*wanted, size());
        tiling.row_ranks_ =
            deal(tiling.tile_rows(), grid.first_row, grid.grid_rows, grid.row_major ? grid.grid_cols : 1);
        tiling.col_ranks_ =
            deal(tiling.tile_cols(), grid.first_col, grid.grid_cols, grid.row_major ? 1 : grid.grid_rows);
    } else {
        tiling.mapping_ = std::get<Mapping>(std::move(distribution));
        if (!tiling.mapping_) throw UsageError{"the mapping is empty"};
    }

    const TileSize inner{std::min(tile.rows, rows), std::min(tile.cols, cols)};
    const TileSize last{rows > 0 ? tiling.row_ranges_.back().count : 0, cols > 0 ? tiling.col_ranges_.back().count : 0};
    const BlockCyclic& grid = tiling.grid_;
    tiling.collection_ = state_->planner.create(
        tiling.tile_rows(), tiling.tile_cols(),
        {shape(inner.rows, inner.cols), shape(last.rows, inner.cols), shape(inner.rows, last.cols),
         shape(last.rows, last.cols)},
        std::nullopt,
        detail::hash_of(rows, cols, grid.grid_rows, grid.grid_cols, grid.row_major, grid.first_row, grid.first_col));
    return tiling;
}

void Cluster::place_tiles(const Tiling& tiling, TileSize local,
                          const std::function<yoke::Handle(Range, Range)>& borrow_tile) {
    std::vector<std::pair<std::size_t, std::size_t>> own;
    std::vector<bool> holds_row(tiling.tile_rows());
    std::vector<bool> holds_col(tiling.tile_cols());
    for (std::size_t j = 0; j < tiling.tile_cols(); ++j) {
        for (std::size_t i = 0; i < tiling.tile_rows(); ++i) {
            if (tiling.owner(i, j) != rank()) continue;
            own.emplace_back(i, j);
            holds_row[i] = holds_col[j] = true;
        }
    }
    const auto rows = local_offsets(tiling.row_ranges(), holds_row);
    const auto cols = local_offsets(tiling.col_ranges(), holds_col);
    try {
        if (!own.empty() && (local.rows < rows.back() || local.cols < cols.back())) {
            throw UsageError{fmt::format("the local array is {} by {}, but the tiles of rank {} need {} by {}",
                                         local.rows, local.cols, rank(), rows.back(), cols.back())};
        }
        for (const auto& [i, j] : own) {
            tiling.collection_->entries[tiling.tile(i, j).reference().index] = {
                .local = borrow_tile({rows[i], tiling.row_ranges()[i].count}, {cols[j], tiling.col_ranges()[j].count}),
                .is_given = true};
        }
    } catch (...) {
        state_->planner.exchange().abandon(std::current_exception()); // the other ranks have a matrix that this lacks
        throw;
    }
}

std::vector<detail::Overlay> detail::overlay(const std::vector<Range>& from, const std::vector<Range>& to) {
    const auto end_of = [](const Range& range) { return range.first + range.count; };
    const auto length = [&](const std::vector<Range>& ranges) { return ranges.empty() ? 0 : end_of(ranges.back()); };
    if (length(from) != length(to)) throw UsageError{"cannot redistribute between matrices of different sizes"};

    std::vector<Overlay> pieces;
    for (std::size_t source = 0, target = 0, position = 0; position < length(from);) {
        const std::size_t end = std::min(end_of(from[source]), end_of(to[target]));
        pieces.push_back({source, target, position - from[source].first, position - to[target].first, end - position});
        position = end;
        if (end == end_of(from[source])) ++source;
        if (end == end_of(to[target])) ++target;
    }
    return pieces;
}

} // namespace yoke::mpi
