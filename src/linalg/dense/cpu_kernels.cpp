#include "cpu_kernels.hpp"

#include "cpu_blas.hpp"
#include "cpu_panel.hpp"
#include "interchanges.hpp"

#include <lapacke.h>

#include <memory>
#include <numeric>

namespace yoke::linalg::dense {
namespace {

template <Number T>
auto* to_lapack(T* address) {
    using LapackComplex =
        std::conditional_t<std::same_as<RealOf<T>, float>, lapack_complex_float, lapack_complex_double>;
    return reinterpret_cast<std::conditional_t<Complex<T>, LapackComplex, T>*>(address);
}

/// Calls `visit(in_tile, in_packed, count)` for each run of elements in `rows` of the panel.
template <Number T>
void for_each_run(typename CpuKernels<T>::InOutTiles panel, MatrixView<T> packed, Range rows, auto visit) {
    std::size_t top = 0;
    for (const MatrixView<T> tile : panel) {
        const std::size_t first = std::max(top, rows.first);
        const std::size_t end = std::min(top + tile.rows(), rows.first + rows.count);
        for (std::size_t col = 0; first < end && col < tile.cols(); ++col) {
            visit(&tile(first - top, col), &packed(first, col), end - first);
        }
        top += tile.rows();
    }
}

/// Works out the rest of the interchanges from their sequence.
void complete(Interchanges<int> interchanges, std::size_t width, std::size_t height) {
    const auto at = [](int row) { return static_cast<std::size_t>(row); };
    std::vector<int> source(height);
    std::iota(source.begin(), source.end(), 0);
    for (std::size_t row = 0; row < width; ++row) std::swap(source[row], source[at(interchanges.sequence[row])]);
    for (std::size_t row = 0; row < width; ++row) {
        const int from = source[row];
        interchanges.order[row] = at(from) < width ? from : source[at(from)];
        interchanges.partner[interchanges.order[row]] = from;
    }
}

/// Adds ε |L(j, k)| |U(k, j)| to `noise[j]`, for each k below `depth(j)`.
template <Number T>
void add_noise(MatrixView<const T> l, MatrixView<const T> u, std::span<double> noise, auto depth) {
    constexpr double epsilon = std::numeric_limits<RealOf<T>>::epsilon();
    constexpr std::size_t group = 8; // uses a cache line of L at once
    for (std::size_t first = 0; first < noise.size(); first += group) {
        const std::size_t end = std::min(first + group, noise.size());
        for (std::size_t k = 0; k < depth(end - 1); ++k) {
            for (std::size_t j = first; j < end; ++j) {
                if (k < depth(j)) noise[j] += epsilon * magnitude(l(j, k)) * magnitude(u(k, j));
            }
        }
    }
}

} // namespace

template <Number T>
void CpuKernels<T>::gemm(const Product<T>& product, In a, In b, InOut c) {
    const Dimensions left{a};
    const Dimensions result{c};
    routine<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm,
               cblas_zgemm)(CblasColMajor, to_cblas(product.a), to_cblas(product.b), result.rows, result.cols,
                            product.a == Op::none ? left.cols : left.rows, cblas_scalar(product.alpha), a.data(),
                            left.ld, b.data(), Dimensions{b}.ld, cblas_scalar(product.beta), c.data(), result.ld);
}

template <Number T>
void CpuKernels<T>::herk(Triangle triangle, In a, InOut c) {
    const Dimensions panel{a};
    const Dimensions result{c};
    const bool is_lower = triangle == Triangle::lower;
    routine<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk,
               cblas_zherk)(CblasColMajor, to_cblas(triangle), is_lower ? CblasNoTrans : CblasConjTrans, result.rows,
                            is_lower ? panel.cols : panel.rows, -1, a.data(), panel.ld, 1, c.data(), result.ld);
}

template <Number T>
void CpuKernels<T>::trsm(System system, In t, InOut b) {
    const Dimensions unknowns{b};
    const T one = 1;
    routine<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
        CblasColMajor, system.side == Side::left ? CblasLeft : CblasRight, to_cblas(system.triangle),
        to_cblas(system.op), system.diagonal == Diagonal::unit ? CblasUnit : CblasNonUnit, unknowns.rows, unknowns.cols,
        cblas_scalar(one), t.data(), Dimensions{t}.ld, b.data(), unknowns.ld);
}

template <Number T>
void CpuKernels<T>::potrf(Triangle triangle, InOut a, std::size_t first_column) {
    constexpr auto factor =
        routine<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work);
    const Dimensions tile{a};
    const int info =
        factor(LAPACK_COL_MAJOR, triangle == Triangle::lower ? 'L' : 'U', tile.rows, to_lapack(a.data()), tile.ld);
    check_cholesky_pivots(info, reinterpret_cast<const RealOf<T>*>(a.data()), a.rows(),
                          (a.ld() + 1) * (Complex<T> ? 2 : 1), first_column);
}

template <Number T>
void CpuKernels<T>::getrf(InOut a) {
    CpuPanel<T>{a, nullptr, 1}.factor(0);
}

template <Number T>
void CpuKernels<T>::getrf(InOutTiles panel, std::span<int> pivots, const Team* team) {
    const std::size_t rows = height_of(panel);
    const std::size_t cols = panel[0].cols();
    const std::size_t ld = (rows + 15) / 16 * 16 + 8; // keeps columns apart in the cache
    std::allocator<T> allocator;
    const auto release = [&](T* address) { allocator.deallocate(address, ld * cols); };
    const std::unique_ptr<T, decltype(release)> memory{allocator.allocate(ld * cols), release};
    const InOut packed{memory.get(), rows, cols, ld};

    const Interchanges interchanges{pivots.data(), cols};
    CpuPanel<T> factorization{packed, interchanges.sequence, team ? team->size() : 1};
    const auto work = [&](std::size_t member) {
        const Range own = factorization.rows_of(member);
        for_each_run(panel, packed, own, [](T* tile, T* copy, std::size_t count) { std::copy_n(tile, count, copy); });
        factorization.factor(member);
        for_each_run(panel, packed, own, [](T* tile, T* copy, std::size_t count) { std::copy_n(copy, count, tile); });
    };
    team ? team->run(work) : work(0);
    complete(interchanges, cols, rows);
}

template <Number T>
void CpuKernels<T>::exchange(std::span<const int> pivots, InOutTiles lower, const ColumnPart& part, InOut top) {
    struct Exchange {
        std::size_t top_row;
        T* lower_row;
        std::size_t ld;
    };
    const Interchanges interchanges{pivots.data(), top.rows()};
    std::vector<Exchange> exchanges;
    for (std::size_t row = 0; row < top.rows(); ++row) {
        const auto partner = static_cast<std::size_t>(interchanges.partner[row]);
        const auto next = std::ranges::upper_bound(part.first_rows, partner);
        if (next == part.first_rows.begin()) continue;
        const InOut tile = lower[static_cast<std::size_t>(next - part.first_rows.begin()) - 1];
        if (const std::size_t within = partner - next[-1]; within < tile.rows()) {
            exchanges.push_back({row, &tile(within, 0), tile.ld()});
        }
    }

    std::vector<T> column(top.rows());
    for (std::size_t col = 0; col < top.cols(); ++col) {
        std::copy_n(&top(0, col), top.rows(), column.begin());
        for (const Exchange& each : exchanges) std::swap(column[each.top_row], each.lower_row[col * each.ld]);
        for (std::size_t row = 0; row < top.rows(); ++row) {
            top(row, col) = column[part.is_last ? static_cast<std::size_t>(interchanges.order[row]) : row];
        }
    }
}

template <Number T>
void CpuKernels<T>::check_lu(In diagonal, InTiles left, InTiles above, PivotOrigin origin) {
    std::vector<double> magnitudes(diagonal.rows());
    for (std::size_t j = 0; j < magnitudes.size(); ++j) magnitudes[j] = magnitude(diagonal(j, j));
    std::vector<double> noise(diagonal.rows());
    for (std::size_t index = 0; index < left.size(); ++index) {
        add_noise<T>(left[index], above[index], noise, [depth = left[index].cols()](std::size_t) { return depth; });
    }
    add_noise<T>(diagonal, diagonal, noise, [](std::size_t j) { return j; });
    check_lu_pivots(magnitudes, noise, origin);
}

template <Number T>
void CpuKernels<T>::check_solution(In x) {
    const auto is_finite = [](T value) { return std::isfinite(std::real(value)) && std::isfinite(std::imag(value)); };
    for (std::size_t col = 0; col < x.cols(); ++col) {
        if (!std::all_of(&x(0, col), &x(0, col) + x.rows(), is_finite)) fail_solution();
    }
}

template struct CpuKernels<float>;
template struct CpuKernels<double>;
template struct CpuKernels<std::complex<float>>;
template struct CpuKernels<std::complex<double>>;

} // namespace yoke::linalg::dense
