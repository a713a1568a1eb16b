// Double-precision gemm, Cholesky and LU on column-major arrays, beside OpenBLAS's own threads and NVIDIA's libraries.

#include "measurements.hpp"

#include <cblas.h>
#include <lapacke.h>

using namespace bench;

namespace {

/// The _work forms leave out LAPACKE's scan for NaNs.
void call_openblas(Routine routine, const std::vector<DenseCase::View>& arrays, std::span<int> pivots) {
    const auto n = static_cast<int>(arrays[0].rows());
    double* result = arrays[0].data();
    if (routine == Routine::gemm) {
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, arrays[1].data(), n, arrays[2].data(), n, 0,
                    result, n);
    } else if (routine == Routine::cholesky) {
        check(LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, result, n) == 0);
    } else {
        check(LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, result, n, pivots.data()) == 0);
    }
}

/// The runtime that fills and checks the arrays has no threads of its own at work meanwhile. It made OpenBLAS serial
/// and pinned none of the threads that are started here.
double openblas_seconds(const Suite& suite, Routine routine, std::size_t n, std::size_t runs) {
    DenseCase problem{suite.cpu_config(), routine, n};
    openblas_set_num_threads(static_cast<int>(suite.cores()));
    return problem.peer_seconds(runs, [&](const auto& arrays, std::span<int> pivots) {
        return seconds_of([&] { call_openblas(routine, arrays, pivots); });
    });
}

void add_cpu_rows(Suite& suite, std::size_t n) {
    // A small matrix takes milliseconds, so it needs more runs to find a quiet one.
    const std::size_t runs = suite.runs() * (n <= 2048 ? 5 : 1);
    for (const auto& [name, which] :
         {std::pair{"gemm", Routine::gemm}, {"Cholesky", Routine::cholesky}, {"LU", Routine::lu}}) {
        const Routine routine = which;
        const Row row{name + (", n = " + with_commas(n)), "Dense routines on CPUs", gigaflops_per_second};
        suite.add(row, {"Yoke"}, [=, &suite] {
            return gigaflops(routine, n, DenseCase{suite.cpu_config(), routine, n}.yoke_seconds(runs));
        });
        suite.add(row, {"OpenBLAS", {"OPENBLAS_NUM_THREADS=" + std::to_string(suite.cores())}},
                  [=, &suite] { return gigaflops(routine, n, openblas_seconds(suite, routine, n, runs)); });
    }
}

} // namespace

int main(int argc, char** argv) {
    std::vector<std::size_t> sizes{2048, 8192};
    bool on_gpu = false;
    Suite suite{"Double-precision gemm, Cholesky and LU on column-major arrays", 2};
    suite.option("--size", sizes, "Orders of the matrices");
    suite.flag("--gpu", on_gpu, "Measure a GPU in place of the cores");
    suite.parse(argc, argv);

    if (!on_gpu) {
        for (const std::size_t n : sizes) add_cpu_rows(suite, n);
    } else if constexpr (BENCH_HAS_CUDA) {
        add_gpu_rows(suite, sizes);
    } else {
        suite.require("CUDA Toolkit", [] { return false; });
    }
    return suite.run();
}
