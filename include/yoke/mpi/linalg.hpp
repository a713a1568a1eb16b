#pragma once

/// @file
/// The dense routines of `yoke/linalg/dense.hpp` on distributed matrices. Link `yoke::mpi_linalg`.
/// Every rank makes each call, which submits its work and returns. Dimensions that meet must be cut alike.

#include <yoke/linalg/dense.hpp>
#include <yoke/mpi/cluster.hpp>

namespace yoke::mpi {

/// The row interchanges of an LU factorization, each panel's with its diagonal tile.
struct Pivots {
    std::vector<Range> ranges;
    std::vector<Vector<int>> panels; ///< Empty without pivoting.
};

/// Collective. A good tile size for `routine` with `n` by `n` matrices.
[[nodiscard]] YOKE_API std::size_t tile_size(Cluster& cluster, std::size_t n,
                                             linalg::Routine routine = linalg::Routine::cholesky);

/// C = α op(A) op(B) + β C. Each product runs where its tile of C lives.
template <linalg::Number T>
YOKE_API void gemm(Cluster& cluster, const TiledMatrix<T>& a, const TiledMatrix<T>& b, const TiledMatrix<T>& c,
                   const std::type_identity_t<linalg::Product<T>>& product = {});

/// The tiles of the other triangle need never have been written. On a block-cyclic matrix it is `Cluster::pruned`.
template <linalg::Number T>
YOKE_API void cholesky(Cluster& cluster, const TiledMatrix<T>& a, linalg::Triangle triangle = linalg::Triangle::lower);

/// Overwrites `b` with A⁻¹ B, given what `cholesky` made of A.
template <linalg::Number T>
YOKE_API void cholesky_solve(Cluster& cluster, const TiledMatrix<T>& factor, const TiledMatrix<T>& b,
                             linalg::Triangle triangle = linalg::Triangle::lower);

/// Overwrites the square matrix `a` with L and U, where P A = L U, and returns P.
template <linalg::Number T>
YOKE_API Pivots lu(Cluster& cluster, const TiledMatrix<T>& a, linalg::Pivoting pivoting = linalg::Pivoting::partial);

/// Overwrites `b` with A⁻¹ B, given what `lu` made of A.
template <linalg::Number T>
YOKE_API void lu_solve(Cluster& cluster, const TiledMatrix<T>& factors, const Pivots& pivots, const TiledMatrix<T>& b);

} // namespace yoke::mpi
