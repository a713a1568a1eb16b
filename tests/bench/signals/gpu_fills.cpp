// Random fills of a vector that stays on a GPU, beside cuRAND's Philox.

#include "signals.hpp"

#include <yoke/cuda.hpp>
#include <yoke/linalg/random.hpp>

#include <curand.h>
#include <fmt/format.h>

namespace bench {
namespace {

using yoke::linalg::Distribution;

constexpr std::size_t fills = 20;

template <class T>
double yoke_seconds(std::size_t count, bool gaussian, std::size_t repetitions) {
    auto config = yoke::Config::from_environment();
    config.cuda_devices = 1;
    yoke::Runtime rt{config};
    const auto x = rt.vector<T>(count);
    const auto distribution = gaussian ? Distribution::gaussian() : Distribution::uniform();
    return best_of(repetitions, [&] {
        return seconds_of([&] {
            for (std::size_t fill = 0; fill < fills; ++fill) fill_random(rt, x, distribution, {.stream = fill});
            rt.wait();
        });
    });
}

template <class T>
curandStatus_t generate(curandGenerator_t generator, T* x, std::size_t count, bool gaussian) {
    if constexpr (std::same_as<T, float>) {
        return gaussian ? curandGenerateNormal(generator, x, count, 0, 1) : curandGenerateUniform(generator, x, count);
    } else {
        return gaussian ? curandGenerateNormalDouble(generator, x, count, 0, 1)
                        : curandGenerateUniformDouble(generator, x, count);
    }
}

/// The process ends with the measurement, which frees everything.
template <class T>
double curand_seconds(std::size_t count, bool gaussian, std::size_t repetitions) {
    void* x = nullptr;
    yoke::cuda::check(cudaMalloc(&x, count * sizeof(T)));
    curandGenerator_t generator = nullptr;
    check(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10) == CURAND_STATUS_SUCCESS, "no cuRAND");
    return best_of(repetitions, [&] {
        return seconds_of([&] {
            for (std::size_t fill = 0; fill < fills; ++fill) {
                check(generate(generator, static_cast<T*>(x), count, gaussian) == CURAND_STATUS_SUCCESS,
                      "cuRAND failed");
            }
            yoke::cuda::check(cudaDeviceSynchronize());
        });
    });
}

template <class T>
void add_fill_rows(Suite& suite, std::size_t count, const char* type) {
    const double gigabytes = static_cast<double>(fills * count * sizeof(T)) / 1e9;
    const std::size_t repetitions = suite.repetitions();
    for (const bool gaussian : {false, true}) {
        const Row row{fmt::format("{} {} {}", gaussian ? "gaussian" : "uniform", type, count), {"GB/s", true}};
        suite.add(row, {"Yoke"}, [=] { return gigabytes / yoke_seconds<T>(count, gaussian, repetitions); });
        suite.add(row, {"cuRAND"}, [=] { return gigabytes / curand_seconds<T>(count, gaussian, repetitions); });
    }
}

} // namespace

void add_gpu_fill_rows(Suite& suite, std::size_t count) {
    add_fill_rows<float>(suite, count, "float");
    add_fill_rows<double>(suite, count, "double");
}

} // namespace bench
