// The distributed routines: they check their operands, and run the algorithms that one node runs.

#include "plans.hpp"

#include "linalg/dense/cholesky.hpp"
#include "linalg/dense/gemm.hpp"
#include "linalg/dense/lu.hpp"

#include <fmt/format.h>

#include <climits>
#include <cmath>

namespace yoke::mpi {
namespace {

namespace dense = linalg::dense;

/// Each member throws a `UsageError` that names the routine.
struct Checks {
    void alike(const std::vector<Range>& first, const std::vector<Range>& second, std::string_view what) const {
        if (first != second) throw UsageError{fmt::format("{} needs as many {}, cut alike", routine, what)};
        if (!first.empty() && first.front().count >= INT_MAX)
            throw UsageError{fmt::format("{}: the tiles are too large for BLAS", routine)};
    }
    void square(const Tiling& a) const { alike(a.row_ranges(), a.col_ranges(), "rows as columns"); }
    void apart(const Tiling& written, const Tiling& other) const {
        if (written.is_same(other))
            throw UsageError{fmt::format("{} cannot write a matrix that it also reads", routine)};
    }
    void system(const Tiling& factors, const Tiling& b) const {
        square(factors);
        alike(factors.row_ranges(), b.row_ranges(), "rows in B as in A");
        apart(b, factors);
    }

    std::string_view routine;
};

} // namespace

std::size_t tile_size(Cluster& cluster, std::size_t n, linalg::Routine routine) {
    const auto agreed = cluster.scalar<std::size_t>(0);
    // Each rank has a square of about this side to itself.
    const auto side = static_cast<std::size_t>(std::ceil(static_cast<double>(n) / std::sqrt(cluster.size())));
    const std::size_t own = linalg::tile_size(cluster.runtime(), side, routine);
    cluster.submit([own](std::size_t& size) { size = own; }, write(agreed), Name{"tile size"}, Inline{});
    return *cluster.acquire(read(agreed));
}

template <linalg::Number T>
void gemm(Cluster& cluster, const TiledMatrix<T>& a, const TiledMatrix<T>& b, const TiledMatrix<T>& c,
          const std::type_identity_t<linalg::Product<T>>& product) {
    const Checks check{"gemm"};
    const auto rows = [](const Tiling& m, linalg::Op op) {
        return op == linalg::Op::none ? m.row_ranges() : m.col_ranges();
    };
    const auto cols = [](const Tiling& m, linalg::Op op) {
        return op == linalg::Op::none ? m.col_ranges() : m.row_ranges();
    };
    check.alike(cols(a, product.a), rows(b, product.b), "columns in op(A) as rows in op(B)");
    check.alike(rows(a, product.a), c.row_ranges(), "rows in op(A) as in C");
    check.alike(cols(b, product.b), c.col_ranges(), "columns in op(B) as in C");
    check.apart(c, a);
    check.apart(c, b);
    dense::submit_gemm<T>(cluster, a, b, c, product, detail::GemmPlan{cluster, a, product.a, b, product.b});
}

template <linalg::Number T>
void cholesky(Cluster& cluster, const TiledMatrix<T>& a, linalg::Triangle triangle) {
    Checks{"cholesky"}.square(a);
    const detail::CholeskyPlan plan{cluster, a, triangle};
    const auto submit_all = [&] { dense::submit_cholesky<T>(cluster, a, triangle, plan); };
    plan.prunes() ? cluster.pruned(submit_all) : submit_all();
}

template <linalg::Number T>
void cholesky_solve(Cluster& cluster, const TiledMatrix<T>& factor, const TiledMatrix<T>& b,
                    linalg::Triangle triangle) {
    Checks{"cholesky_solve"}.system(factor, b);
    dense::submit_cholesky_solve<T>(cluster, factor, b, triangle);
}

template <linalg::Number T>
Pivots lu(Cluster& cluster, const TiledMatrix<T>& a, linalg::Pivoting pivoting) {
    Checks{"lu"}.square(a);
    Pivots pivots{a.col_ranges(), {}};
    for (std::size_t k = 0; k < a.tile_cols() && pivoting == linalg::Pivoting::partial; ++k) {
        pivots.panels.push_back(cluster.vector<int>(dense::pivots_size(a.col_ranges()[k].count), a.owner(k, k)));
    }
    dense::submit_lu<T>(cluster, a, pivots.panels, detail::LuPlan{cluster, a});
    return pivots;
}

template <linalg::Number T>
void lu_solve(Cluster& cluster, const TiledMatrix<T>& factors, const Pivots& pivots, const TiledMatrix<T>& b) {
    const Checks check{"lu_solve"};
    check.system(factors, b);
    check.alike(pivots.ranges, b.row_ranges(), "pivots as rows");
    dense::submit_lu_solve<T>(cluster, factors, pivots.panels, b, detail::LuPlan{cluster, b});
}

#define YOKE_MPI_ROUTINES(T)                                                                                           \
    template void gemm(Cluster&, const TiledMatrix<T>&, const TiledMatrix<T>&, const TiledMatrix<T>&,                  \
                       const linalg::Product<T>&);                                                                     \
    template void cholesky(Cluster&, const TiledMatrix<T>&, linalg::Triangle);                                         \
    template void cholesky_solve(Cluster&, const TiledMatrix<T>&, const TiledMatrix<T>&, linalg::Triangle);            \
    template Pivots lu(Cluster&, const TiledMatrix<T>&, linalg::Pivoting);                                             \
    template void lu_solve(Cluster&, const TiledMatrix<T>&, const Pivots&, const TiledMatrix<T>&);

YOKE_MPI_ROUTINES(float)
YOKE_MPI_ROUTINES(double)
YOKE_MPI_ROUTINES(std::complex<float>)
YOKE_MPI_ROUTINES(std::complex<double>)

} // namespace yoke::mpi
