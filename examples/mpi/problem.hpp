#pragma once

// Problems whose elements are formulas, so that each rank generates its own tiles and no rank needs another's to check.

#include "dense/problem.hpp"
#include "support/report.hpp"

#include <yoke/mpi.hpp>
#include <yoke/mpi/linalg.hpp>

#include <optional>

namespace example {

/// One run of an example on all ranks, in a precision `T`.
template <class T>
class Job {
public:
    using Matrix = yoke::mpi::TiledMatrix<T>;

    /// `matrices` is how many `n` by `n` matrices the example keeps.
    Job(const Options& options, const char* name, yoke::linalg::Routine routine, double matrices);

    yoke::mpi::Cluster& cluster() { return cluster_; }
    /// Block-cyclic, and not yet written.
    Matrix square();
    /// One column, whose tiles go round the ranks.
    Matrix column();
    /// With `lower_only`, the tiles above the diagonal take no memory.
    void generate(const Matrix& matrix, const Formula& formula, bool lower_only = false);

    /// Calls `prepare` and times `submit`, as often as the options say.
    void time(double flops, const std::function<void()>& prepare, const std::function<void()>& submit);

    /// A times the column `x`.
    Matrix multiply(const Formula& a, const Matrix& x);
    /// The 2-norm of a column, or of its difference from another.
    double norm(const Matrix& x, const std::optional<Matrix>& minus = std::nullopt);
    /// ‖b − A x‖ / (‖A‖ ‖x‖), in Frobenius norms.
    double backward_error(const Formula& a, const Matrix& x, const Matrix& b);

    /// Has rank 0 print the report. Returns whether the residual is small enough.
    bool finish(double residual, double tolerance);

private:
    Stopwatch since_start_;
    Options options_;
    yoke::mpi::Cluster cluster_;
    Report report_;
};

} // namespace example
