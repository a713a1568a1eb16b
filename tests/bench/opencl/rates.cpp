// The numerical library with resident data, on an OpenCL device and through CUDA.

#include "contenders.hpp"

#include <yoke/linalg.hpp>
#if BENCH_HAS_CUDA
#include <yoke/cuda.hpp>
#endif

#include <fmt/format.h>

#include <numeric>

namespace bench {
namespace {

using yoke::Runtime;

/// Enough calls between two waits that the wait does not count.
std::size_t calls_for(std::size_t size) {
    return std::clamp<std::size_t>(1'000'000'000 / size, 20, 1000);
}

/// The best seconds for one `call`. Waiting for a task that reads the result leaves that on the device.
template <class T>
double seconds_per_call(Runtime& rt, const yoke::Vector<T>& result, std::size_t calls, std::size_t repetitions,
                        const std::function<void()>& call) {
    constexpr auto nothing = [](auto& /*context*/, auto /*data*/) {};
    const yoke::Codelet touch {
        "touch",
#if BENCH_HAS_CUDA
            yoke::on_cuda(nothing),
#endif
            yoke::on_opencl(nothing)
    };
    const auto attempt = [&] {
        for (std::size_t i = 0; i < calls; ++i) call();
        rt.async(touch, yoke::read(result)).wait();
    };
    attempt();
    return best_of(repetitions, [&] { return seconds_of(attempt); }) / static_cast<double>(calls);
}

template <class T>
bool all_equal(const std::vector<T>& values, std::size_t expected) {
    return std::ranges::count(values, static_cast<T>(expected)) == std::ssize(values);
}

template <class T>
double axpy_rate(const yoke::Config& config, std::size_t size, std::size_t repetitions) {
    std::vector<T> x(size, 1);
    std::vector<T> y(size, 0);
    Runtime rt{config};
    const yoke::linalg::BlockVector<T> xs{rt.borrow(std::span{x})};
    const yoke::linalg::BlockVector<T> ys{rt.borrow(std::span{y})};
    const double seconds =
        seconds_per_call(rt, ys[0], calls_for(size), repetitions, [&] { yoke::linalg::axpy(rt, 2, xs, ys); });
    rt.wait();
    check(all_equal(y, 2 * calls_for(size) * (repetitions + 1)));
    return static_cast<double>(3 * size * sizeof(T)) / seconds / 1e9;
}

#if BENCH_HAS_CUDA
/// cuBLAS alone, with no runtime.
template <class T>
double cublas_axpy_rate(std::size_t size, std::size_t repetitions,
                        cublasStatus_t (*axpy)(cublasHandle_t, int, const T*, const T*, int, T*, int)) {
    using yoke::cuda::check;
    const auto ones = [&] {
        void* address = nullptr;
        check(cudaMalloc(&address, size * sizeof(T)));
        check(cudaMemcpy(address, std::vector<T>(size, 1).data(), size * sizeof(T), cudaMemcpyDefault));
        return std::unique_ptr<T, decltype(&cudaFree)>{static_cast<T*>(address), cudaFree};
    };
    const auto x = ones();
    const auto y = ones();
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle));
    const T alpha = 2;
    const std::size_t calls = calls_for(size);
    const auto attempt = [&] {
        for (std::size_t i = 0; i < calls; ++i)
            check(axpy(handle, static_cast<int>(size), &alpha, x.get(), 1, y.get(), 1));
        check(cudaDeviceSynchronize());
    };
    const double seconds = best_of(repetitions + 1, [&] { return seconds_of(attempt); }) / static_cast<double>(calls);
    check(cublasDestroy(handle));
    return static_cast<double>(3 * size * sizeof(T)) / seconds / 1e9;
}

bool has_cuda_device() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}
#endif

double scan_rate(const yoke::Config& config, std::size_t size, std::size_t repetitions) {
    std::vector<std::uint32_t> in(size, 1);
    std::vector<std::uint32_t> out(size);
    Runtime rt{config};
    const std::vector from{rt.borrow(std::span{in})};
    const std::vector to{rt.borrow(std::span{out})};
    const double seconds =
        seconds_per_call(rt, to[0], calls_for(size), repetitions, [&] { yoke::linalg::scan(rt, from, to); });
    rt.wait();
    std::iota(in.begin(), in.end(), 1);
    check(in == out);
    return static_cast<double>(2 * size * sizeof(std::uint32_t)) / seconds / 1e9;
}

/// Every row has the same number of ones, from the diagonal on.
double spmv_rate(const yoke::Config& config, std::size_t non_zeros, std::size_t repetitions) {
    constexpr std::size_t band = 16;
    const std::size_t rows = std::max(non_zeros / band, band);
    std::vector<std::int32_t> offsets(rows + 1);
    std::vector<std::int32_t> columns(rows * band);
    for (std::size_t row = 0; row <= rows; ++row) offsets[row] = static_cast<std::int32_t>(row * band);
    for (std::size_t k = 0; k < columns.size(); ++k)
        columns[k] = static_cast<std::int32_t>((k / band + k % band) % rows);
    std::vector<double> values(columns.size(), 1);
    std::vector<double> x(rows, 1);
    std::vector<double> y(rows);

    Runtime rt{config};
    const yoke::linalg::SparseMatrix<double> a{rt, yoke::borrow_csr(rt, rows, offsets, columns, values), rows};
    const auto in = rt.borrow(std::span{x});
    const auto out = rt.borrow(std::span{y});
    const double seconds =
        seconds_per_call(rt, out, calls_for(non_zeros), repetitions, [&] { yoke::linalg::spmv(rt, 1, a, in, 0, out); });
    rt.wait();
    check(all_equal(y, band));
    return 2 * static_cast<double>(values.size()) / seconds / 1e9;
}

} // namespace

void add_rates(Suite& suite, const std::vector<std::size_t>& sizes) {
    yoke::Config opencl = one_opencl_device();
    opencl.cpus = 0;
    yoke::Config cuda = opencl;
    std::swap(cuda.cuda_devices, cuda.opencl_devices);
    const std::size_t repetitions = suite.repetitions();
    const Unit bandwidth{"GB/s", true};
#if BENCH_HAS_CUDA
    const bool has_gpu = has_cuda_device();
#else
    const bool has_gpu = false;
#endif

    for (const std::size_t size : sizes) {
        const auto add_axpy = [&]<class T>(std::string_view name, T /*zero*/) {
            const Row row{fmt::format("{} {}", name, size), bandwidth};
            suite.add(row, {"Yoke"}, [=] { return axpy_rate<T>(opencl, size, repetitions); });
#if BENCH_HAS_CUDA
            const auto routine = std::get<std::is_same_v<T, double>>(std::tuple{&cublasSaxpy, &cublasDaxpy});
            if (has_gpu) suite.add(row, {"cuBLAS"}, [=] { return cublas_axpy_rate<T>(size, repetitions, routine); });
#endif
        };
        add_axpy("saxpy", float{});
        add_axpy("daxpy", double{});

        const auto add_both = [&](std::string_view name, const Unit& unit, auto rate) {
            const Row row{fmt::format("{} {}", name, size), unit};
            suite.add(row, {"Yoke"}, [=] { return rate(opencl, size, repetitions); });
            if (has_gpu) suite.add(row, {"Yoke on CUDA"}, [=] { return rate(cuda, size, repetitions); });
        };
        add_both("scan", bandwidth, scan_rate);
        add_both("spmv", {"GFLOP/s", true}, spmv_rate);
    }
}

} // namespace bench
