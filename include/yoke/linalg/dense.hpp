#pragma once

/// @file
/// Dense linear algebra as tasks. Each call submits its work and returns, so it composes with your own tasks.

#include <yoke/error.hpp>
#include <yoke/linalg/number.hpp>
#include <yoke/matrix.hpp>
#include <yoke/runtime.hpp>

#include <concepts>
#include <cstddef>

namespace yoke::linalg {

/// A pivot of a Cholesky factorization was not a positive, finite number.
class YOKE_API NotPositiveDefinite : public Error {
public:
    explicit NotPositiveDefinite(std::size_t column);

    /// The pivot's column in the whole matrix, counting from 0.
    [[nodiscard]] std::size_t column() const { return column_; }

private:
    std::size_t column_;
};

/// A good tile size for an `n` by `n` matrix on this runtime's workers.
[[nodiscard]] YOKE_API std::size_t tile_size(const Runtime& rt, std::size_t n);

/// Overwrites the lower triangle of the symmetric matrix `a` with L, where A = L Lᵀ. Nothing above the diagonal is
/// used or changed, and the tiles there may be empty handles. Throws `UsageError` unless rows and columns are cut
/// alike. `NotPositiveDefinite` reaches whoever waits for the result.
template <Number T>
YOKE_API void cholesky(Runtime& rt, const TiledMatrix<T>& a);

/// The same on a whole matrix, which is tiled in place.
template <Number T>
void cholesky(Runtime& rt, const Matrix<T>& a) {
    cholesky(rt, a.tiles(tile_size(rt, a.rows())));
}

} // namespace yoke::linalg
