// From pinned arrays on the host to the result in the same memory.

#include "measurements.hpp"

#include <yoke/cuda.hpp>

#include <fmt/format.h>

namespace bench {
namespace {

namespace cuda = yoke::cuda;
using Arrays = std::vector<DenseCase::View>;

yoke::Config gpu_config() {
    auto config = yoke::Config::from_environment();
    config.cuda_devices = 1;
    return config;
}

template <class T>
std::shared_ptr<T> on_gpu(std::size_t count) {
    void* address = nullptr;
    cuda::check(cudaMalloc(&address, count * sizeof(T)));
    return {static_cast<T*>(address), cudaFree};
}

template <class T>
void transfer(T* to, const T* from, std::size_t count) {
    cuda::check(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyDefault));
}

/// The time of `upload`, `compute` and `download`, or of `compute` alone.
double phases_seconds(bool with_copies, const auto& upload, const auto& compute, const auto& download) {
    const double up = seconds_of(upload);
    const double work = seconds_of([&] {
        compute();
        cuda::check(cudaDeviceSynchronize());
    });
    const double down = seconds_of(download);
    return with_copies ? up + work + down : work;
}

double cublas_seconds(std::size_t size, double beta, bool with_copies, std::size_t repetitions) {
    DenseCase problem{gpu_config(), Routine::gemm, size, beta};
    cublasHandle_t blas = nullptr;
    cuda::check(cublasCreate(&blas));
    const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner{blas, cublasDestroy};
    const std::size_t count = size * size;
    const auto memory = on_gpu<double>(3 * count);
    const auto array = [&](std::size_t index) { return memory.get() + index * count; };
    const auto n = static_cast<int>(size);
    const double alpha = 1;
    return problem.peer_seconds(repetitions, [&](const Arrays& host, std::span<int> /*pivots*/) {
        const auto upload = [&] {
            for (std::size_t index = beta == 0 ? 1 : 0; index < 3; ++index) {
                transfer(array(index), host[index].data(), count);
            }
        };
        const auto compute = [&] {
            cuda::check(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha, array(1), n, array(2), n, &beta,
                                    array(0), n));
        };
        return phases_seconds(with_copies, upload, compute, [&] { transfer(host[0].data(), array(0), count); });
    });
}

double cusolver_seconds(std::size_t size, bool with_copies, std::size_t repetitions) {
    DenseCase problem{gpu_config(), Routine::lu, size};
    cusolverDnHandle_t solver = nullptr;
    cuda::check(cusolverDnCreate(&solver));
    const std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> owner{solver, cusolverDnDestroy};
    const auto n = static_cast<int>(size);
    const auto a = on_gpu<double>(size * size);
    const auto pivots = on_gpu<int>(size + 1); // and the info
    int elements = 0;
    cuda::check(cusolverDnDgetrf_bufferSize(solver, n, n, a.get(), n, &elements));
    const auto workspace = on_gpu<double>(static_cast<std::size_t>(elements));
    return problem.peer_seconds(repetitions, [&](const Arrays& host, std::span<int> host_pivots) {
        const auto compute = [&] {
            cuda::check(cusolverDnDgetrf(solver, n, n, a.get(), n, workspace.get(), pivots.get(), pivots.get() + n));
        };
        const auto download = [&] {
            transfer(host[0].data(), a.get(), size * size);
            transfer(host_pivots.data(), pivots.get(), size);
        };
        return phases_seconds(
            with_copies, [&] { transfer(a.get(), host[0].data(), size * size); }, compute, download);
    });
}

} // namespace

void add_gpu_rows(Suite& suite, std::size_t n) {
    if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return;
    const std::size_t repetitions = suite.repetitions() + 1; // the first loads the kernels
    for (const double beta : {0, 1}) {
        const Row row{fmt::format("GPU gemm, beta {}, n = {}", beta, n), {"ms"}};
        suite.add(row, {"Yoke"}, [=] {
            return 1e3 * DenseCase{gpu_config(), Routine::gemm, n, beta}.yoke_seconds(repetitions);
        });
        suite.add(row, {"cuBLAS with copies"}, [=] { return 1e3 * cublas_seconds(n, beta, true, repetitions); });
        suite.add(row, {"resident"}, [=] { return 1e3 * cublas_seconds(n, beta, false, repetitions); });
    }
    const Row row{fmt::format("GPU LU, n = {}", n), {"ms"}};
    suite.add(row, {"Yoke"}, [=] { return 1e3 * DenseCase{gpu_config(), Routine::lu, n}.yoke_seconds(repetitions); });
    suite.add(row, {"cuSOLVER with copies"}, [=] { return 1e3 * cusolver_seconds(n, true, repetitions); });
    suite.add(row, {"resident"}, [=] { return 1e3 * cusolver_seconds(n, false, repetitions); });
}

} // namespace bench
