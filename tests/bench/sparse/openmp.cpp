// Plain OpenMP loops, on memory that their own threads touch first and that is in huge pages, as Yoke's is.

#include "problems.hpp"

#include <sys/mman.h>

#include <cstdlib>

namespace bench::with_openmp {
namespace {

template <class T>
auto spread_copy(const std::vector<T>& values, int threads) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    const std::size_t bytes = (values.size() * sizeof(T) / huge_page + 1) * huge_page;
    auto* copy = static_cast<T*>(std::aligned_alloc(huge_page, bytes));
    check(copy != nullptr, "out of memory");
    madvise(copy, bytes, MADV_HUGEPAGE);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (std::size_t i = 0; i < values.size(); ++i) copy[i] = values[i];
    return std::unique_ptr<T, void (*)(void*)>{copy, std::free};
}

// Cloned so that it has the wide vectors that OpenBLAS gives Yoke.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
void add_twice(const double* x, double* y, std::size_t size) {
#pragma omp for simd schedule(static) nowait
    for (std::size_t i = 0; i < size; ++i) y[i] += 2 * x[i];
}

void multiply(std::size_t rows, const std::int32_t* offsets, const std::int32_t* columns, const double* values,
              const double* x, double* y) {
#pragma omp for schedule(runtime) nowait
    for (std::size_t row = 0; row < rows; ++row) {
        double sum = 0;
        for (auto k = offsets[row]; k < offsets[row + 1]; ++k) sum += values[k] * x[columns[k]];
        y[row] = sum;
    }
}

double time_in_parallel(Calls calls, int threads, const std::function<void()>& share) {
    const auto call = [&] {
#pragma omp parallel num_threads(threads)
        share();
    };
    return calls.time(call, [] {});
}

} // namespace

double axpy(std::size_t size, Calls calls, int threads) {
    const auto x = spread_copy(input_vector<double>(size), threads);
    const auto y = spread_copy(input_vector<double>(size), threads);
    const double cost = time_in_parallel(calls, threads, [&] { add_twice(x.get(), y.get(), size); });
    check_axpy({y.get(), size}, calls.total());
    return cost;
}

double spmv(const SparseArrays& a, Calls calls, int threads) {
    const auto offsets = spread_copy(a.offsets, threads);
    const auto columns = spread_copy(a.columns, threads);
    const auto values = spread_copy(a.values, threads);
    const auto x = spread_copy(input_vector<double>(a.cols), threads);
    const auto y = spread_copy(std::vector<double>(a.rows), threads);
    const double cost = time_in_parallel(
        calls, threads, [&] { multiply(a.rows, offsets.get(), columns.get(), values.get(), x.get(), y.get()); });
    check_spmv(a, {y.get(), a.rows});
    return cost;
}

} // namespace bench::with_openmp
