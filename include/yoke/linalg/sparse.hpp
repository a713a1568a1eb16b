#pragma once

/// @file
/// Products with sparse matrices, and conjugate gradients.

#include <yoke/csr.hpp>
#include <yoke/linalg/vector.hpp>

#include <memory>
#include <optional>
#include <string>

namespace yoke::linalg {

template <Number T>
struct SparseTiles;

/// A constant copy of a CSR matrix, in blocks of rows that suit a runtime's workers. Make it once for many products:
/// it stays on the devices that use it. Copies of it share the data.
template <Number T>
class YOKE_API SparseMatrix {
public:
    /// Waits for the tasks that write `matrix`, which is not needed afterwards. Blocks have `block_rows` rows, or by
    /// default about equal numbers of bytes. Throws `UsageError` naming an offset or column that is wrong.
    SparseMatrix(Runtime& rt, const Csr<T, std::int32_t>& matrix, std::size_t block_rows = 0);
    SparseMatrix(Runtime& rt, const Csr<T, std::int64_t>& matrix, std::size_t block_rows = 0);

    [[nodiscard]] std::size_t rows() const;
    [[nodiscard]] std::size_t cols() const;
    [[nodiscard]] std::size_t non_zeros() const;
    /// The blocks of rows. There is at least one.
    [[nodiscard]] const std::vector<Range>& row_ranges() const;

    /// Cuts a vector as the rows are cut. If there is one block, it is `whole` itself.
    [[nodiscard]] BlockVector<T> split(const Vector<T>& whole) const;

    /// For Yoke's own routines.
    [[nodiscard]] const SparseTiles<T>& tiles() const { return *tiles_; }

private:
    std::shared_ptr<const SparseTiles<T>> tiles_;
};

/// y = αAx + βy. If β is 0, `y` is not read. Throws `UsageError` unless `x` has `a.cols()` elements, `y` is cut as
/// the rows of `a` are, and they are different data.
template <Number T>
YOKE_API void spmv(Runtime& rt, std::type_identity_t<T> alpha, const SparseMatrix<T>& a, const Vector<T>& x,
                   std::type_identity_t<T> beta, const BlockVector<T>& y);

/// The same into a whole vector, which is split for this one call.
template <Number T>
void spmv(Runtime& rt, std::type_identity_t<T> alpha, const SparseMatrix<T>& a, const Vector<T>& x,
          std::type_identity_t<T> beta, const Vector<T>& y) {
    spmv(rt, alpha, a, x, beta, a.split(y));
}

/// About the square root of the precision.
template <Number T>
inline constexpr double default_tolerance = std::same_as<RealOf<T>, float> ? 1e-4 : 1e-8;

/// When a solve stops.
struct CgOptions {
    std::optional<double> tolerance; ///< The ‖b − Ax‖ / ‖b‖ to reach; by default, `default_tolerance`.
    std::optional<std::size_t> max_iterations; ///< By default, 10 for each row, but from 100 to 100,000.
};

/// Where a solve stopped.
struct CgResult {
    std::size_t iterations = 0;
    double residual = 0; ///< ‖b − Ax‖ / ‖b‖
};

/// Conjugate gradients found no solution.
class YOKE_API CgError : public Error {
public:
    enum class Cause : std::uint8_t { not_positive_definite, not_finite, not_converged };

    CgError(Cause cause, CgResult progress, const std::string& message);

    [[nodiscard]] Cause cause() const { return cause_; }
    /// How far it came.
    [[nodiscard]] CgResult progress() const { return progress_; }

private:
    Cause cause_;
    CgResult progress_;
};

/// Solves Ax = b by conjugate gradients, for a symmetric or Hermitian positive definite A, from the guess in `x`.
/// It returns at once, and later tasks that use `x` follow the solve. A `CgError` reaches whoever waits for `x` or for
/// the future, whose `cancel` ends the solve early. Throws `UsageError` for sizes that differ or a bad tolerance.
template <Number T>
YOKE_API Future<CgResult> cg(Runtime& rt, const SparseMatrix<T>& a, const Vector<T>& b, const Vector<T>& x,
                             const CgOptions& options = {});

} // namespace yoke::linalg
