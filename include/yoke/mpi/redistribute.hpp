#pragma once

/// @file
/// Copying a matrix between distributions.

#include <yoke/mpi/cluster.hpp>

#include <algorithm>

namespace yoke::mpi {
namespace detail {

/// One piece that two tilings of a dimension have in common.
struct Overlay {
    std::size_t from_tile;
    std::size_t to_tile;
    std::size_t from_offset;
    std::size_t to_offset;
    std::size_t count;
};

/// In order. Throws `UsageError` unless both cover the same length.
[[nodiscard]] YOKE_API std::vector<Overlay> overlay(const std::vector<Range>& from, const std::vector<Range>& to);

/// A whole matrix on one rank, as a distributed one.
template <Element T>
auto borrow_whole(Cluster& cluster, MatrixView<T> whole, const Tiling& like, int rank) {
    if (rank < 0 || rank >= cluster.size()) throw UsageError{"the root is not a rank of the cluster"};
    const TileSize tile{like.tile_rows() > 0 ? like.row_ranges().front().count : 1,
                        like.tile_cols() > 0 ? like.col_ranges().front().count : 1};
    const auto on_root = [rank](std::size_t /*row*/, std::size_t /*col*/) { return rank; };
    return cluster.borrow(whole, like.rows(), like.cols(), tile, Mapping{on_root});
}

} // namespace detail

/// Submits a copy between matrices of one size, whatever their tiles and owners.
template <Element T>
void redistribute(Cluster& cluster, const TiledMatrix<T>& from, const TiledMatrix<T>& to) {
    static const Name name{"redistribute"};
    const auto copy = [](const detail::Overlay& row, const detail::Overlay& col, MatrixView<const T> source,
                         MatrixView<T> target) {
        for (std::size_t j = 0; j < col.count; ++j) {
            std::copy_n(&source(row.from_offset, col.from_offset + j), row.count,
                        &target(row.to_offset, col.to_offset + j));
        }
    };
    if (from.is_same(to)) return;
    const auto rows = detail::overlay(from.row_ranges(), to.row_ranges());
    for (const detail::Overlay& col : detail::overlay(from.col_ranges(), to.col_ranges())) {
        for (const detail::Overlay& row : rows) {
            const Matrix<T> source = from(row.from_tile, col.from_tile);
            const Matrix<T> target = to(row.to_tile, col.to_tile);
            if (row.to_offset == 0 && col.to_offset == 0) {
                cluster.submit(copy, row, col, read(source), write(target), name);
            } else {
                cluster.submit(copy, row, col, read(source), read_write(target), name);
            }
            const bool is_last = row.from_offset + row.count == from.row_ranges()[row.from_tile].count &&
                                 col.from_offset + col.count == from.col_ranges()[col.from_tile].count;
            if (is_last) cluster.drop_copies(source);
        }
    }
}

/// Copies a matrix that `root` holds into `to`, then calls `cluster.wait`. The other ranks' `whole` is ignored.
template <Element T>
void scatter(Cluster& cluster, std::type_identity_t<MatrixView<const T>> whole, const TiledMatrix<T>& to,
             int root = 0) {
    const auto from = detail::borrow_whole(cluster, whole, to, root);
    redistribute(cluster, from, to);
    cluster.wait();
}

/// Copies `from` into a matrix that `root` holds, then calls `cluster.wait`. The other ranks' `whole` is ignored.
template <Element T>
void gather(Cluster& cluster, const TiledMatrix<T>& from, MatrixView<T> whole, int root = 0) {
    const auto to = detail::borrow_whole(cluster, whole, from, root);
    redistribute(cluster, from, to);
    cluster.wait();
}

} // namespace yoke::mpi
