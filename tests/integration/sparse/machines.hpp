#pragma once

// The machines that every routine is tested on, and matrices to test with.

#include "support/gpu.hpp"

#include <yoke/linalg/matrix_market.hpp>
#include <yoke/linalg/sparse.hpp>

#ifdef YOKE_TEST_CUDA
#include <yoke/cuda.hpp>
#endif

namespace yoke::test {

struct Workers {
    std::string name;
    std::size_t cpus = 0;
    std::size_t sim_devices = 0;
    std::size_t gpus = 0;
    std::optional<std::size_t> device_memory{};
    std::size_t emulated_dpus = 0;

    friend void PrintTo(const Workers& workers, std::ostream* out) { *out << workers.name; }
};

/// A vector of `larger_than_a_device` doubles does not fit on the small ones.
inline constexpr std::size_t larger_than_a_device = 70'001;
inline const std::vector<Workers> all_workers{
    {"cpus", 2},      {"small_sim", 0, 1, 0, 512 * kib}, {"cpu_and_sims", 1, 2},
#ifdef YOKE_TEST_CUDA
    {"gpu", 0, 0, 1}, {"small_gpu", 0, 0, 1, 512 * kib}, {"cpus_and_gpu", 2, 0, 1},
#endif
};

class OnWorkers : public testing::TestWithParam<Workers> {
protected:
    void SetUp() override {
        if (GetParam().gpus > 0) SKIP_WITHOUT_GPU();
        Config config = machine(GetParam().cpus, GetParam().sim_devices);
        config.cuda_devices = GetParam().gpus;
        config.device_memory = GetParam().device_memory;
        config.dpus = GetParam().emulated_dpus;
        config.dpu_profile = "emulator";
        runtime.emplace(config);
    }

    std::optional<Runtime> runtime;
};

/// A small whole number, so that sums of products are exact in any order.
template <class T>
T small_number(std::size_t seed) {
    const auto real = static_cast<linalg::RealOf<T>>(seed * 7 % 9) - 4;
    if constexpr (linalg::Complex<T>) {
        return {real, static_cast<linalg::RealOf<T>>(seed % 3)};
    } else {
        return real;
    }
}

template <class T>
std::vector<T> small_numbers(std::size_t count, std::size_t seed = 0) {
    std::vector<T> values(count);
    for (T& value : values) value = small_number<T>(seed++);
    return values;
}

/// `fill(row, add)` calls `add(column, value)` for each entry of the row.
template <class T, class Index = std::int32_t>
linalg::CsrArrays<T, Index> matrix_of(std::size_t rows, std::size_t cols, const auto& fill) {
    linalg::CsrArrays<T, Index> a{.rows = rows, .cols = cols};
    for (std::size_t row = 0; row < rows; ++row) {
        fill(row, [&](std::size_t column, T value) {
            a.columns.push_back(static_cast<Index>(column));
            a.values.push_back(value);
        });
        a.offsets.push_back(static_cast<Index>(a.values.size()));
    }
    return a;
}

template <class T, class Index>
std::vector<T> product_of(const linalg::CsrArrays<T, Index>& a, const std::vector<T>& x) {
    std::vector<T> y(a.rows);
    for (std::size_t row = 0; row < a.rows; ++row) {
        for (auto k = a.offsets[row]; k < a.offsets[row + 1]; ++k) y[row] += a.values[k] * x[a.columns[k]];
    }
    return y;
}

inline void for_each_number(const auto& body) {
    body(float{});
    body(double{});
    body(std::complex<float>{});
    body(std::complex<double>{});
}

} // namespace yoke::test
