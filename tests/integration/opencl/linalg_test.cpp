// The numerical library with an OpenCL device as the only worker.

#include "driver.hpp"

#include <yoke/linalg.hpp>

#include <numbers>
#include <random>

namespace yoke::test {
namespace {

/// The parameter makes the device pose as a GPU or a CPU, whose kernels are launched differently.
struct OpenclLinalg : Opencl, testing::WithParamInterface<bool> {
    static std::string name(const testing::TestParamInfo<bool>& as_gpu) { return as_gpu.param ? "gpu" : "cpu"; }

    static Config device_only() {
        driver().answer(CL_DEVICE_TYPE,
                        static_cast<cl_device_type>(GetParam() ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU));
        return opencl_machine(0);
    }
};
INSTANTIATE_TEST_SUITE_P(As, OpenclLinalg, testing::Bool(), OpenclLinalg::name);

/// Small whole numbers, whose sums and products are exact.
template <class T>
std::vector<T> small_numbers(std::size_t size, unsigned seed) {
    std::minstd_rand random{seed};
    std::vector<T> values(size);
    for (T& value : values) {
        value = static_cast<float>(random() % 9) - 4;
        if constexpr (linalg::Complex<T>) value.imag(static_cast<float>(random() % 9) - 4);
    }
    return values;
}

template <class T>
void check_axpy(Runtime& rt, T alpha) {
    for (const std::size_t size : {1U, 1024U, 5003U}) {
        std::vector<T> x = small_numbers<T>(size, 1);
        std::vector<T> y = small_numbers<T>(size, 2);
        std::vector<T> expected = y;
        for (std::size_t i = 0; i < size; ++i) expected[i] = (alpha + T{1}) * (y[i] + alpha * x[i]);
        const auto result = rt.borrow(std::span{y});
        linalg::axpy(rt, alpha, rt.borrow(std::span{x}), result);
        linalg::axpy(rt, alpha, result, result);
        rt.wait();
        EXPECT_EQ(y, expected);
    }
}

TEST_P(OpenclLinalg, Axpy) {
    Runtime rt{device_only()};
    check_axpy(rt, 3.0F);
    check_axpy(rt, std::complex{2.0, -1.0});
}

template <class T>
void check_scan(Runtime& rt, std::size_t size, std::size_t blocks) {
    std::mt19937_64 random;
    std::vector<T> values(size);
    std::vector<T> expected;
    std::uint64_t sum = 0;
    for (T& value : values) {
        value = static_cast<T>(random());
        expected.push_back(static_cast<T>(sum += static_cast<std::uint64_t>(value)));
    }
    const auto parts = rt.borrow(std::span{values}).split(blocks);
    linalg::scan(rt, parts, parts);
    rt.wait();
    EXPECT_EQ(values, expected) << size << " elements in " << blocks << " blocks";
}

TEST_P(OpenclLinalg, Scan) {
    Runtime rt{device_only()};
    for (const std::size_t size : {1U, 3840U, 200'003U}) {
        check_scan<std::int32_t>(rt, size, 1);
        check_scan<std::uint64_t>(rt, size, 3);
    }
}

TEST_P(OpenclLinalg, ScanOnTwoDevicesTotalsTheBlocks) {
    Config config = device_only();
    config.backends.push_back(opencl::backend());
    Runtime rt{config};
    for (const std::size_t size : {7U, 200'003U}) check_scan<std::int32_t>(rt, size, 5);
}

TEST_P(OpenclLinalg, Spmv) {
    constexpr std::size_t cols = 4000;
    std::vector<std::size_t> lengths{0, 1, 3500, 2048, 1024, 0, 700, 40, 40, 1025};
    for (std::size_t row = 0; row < 3000; ++row) lengths.push_back(row < 1500 ? row % 7 : 0);
    std::vector<std::int32_t> offsets{0};
    std::vector<std::int32_t> columns;
    for (const std::size_t length : lengths) {
        for (std::size_t k = 0; k < length; ++k) columns.push_back(static_cast<std::int32_t>(k + offsets.size() % 400));
        offsets.push_back(static_cast<std::int32_t>(columns.size()));
    }
    std::vector<double> values = small_numbers<double>(columns.size(), 1);
    std::vector<double> x = small_numbers<double>(cols, 2);
    std::vector<double> y(lengths.size(), std::nan(""));
    std::vector<double> expected(lengths.size());
    for (std::size_t row = 0, entry = 0; row < lengths.size(); ++row) {
        for (const std::size_t end = entry + lengths[row]; entry < end; ++entry)
            expected[row] += 7 * values[entry] * x[static_cast<std::size_t>(columns[entry])];
    }

    Runtime rt{device_only()};
    const linalg::SparseMatrix<double> a{rt, borrow_csr(rt, cols, offsets, columns, values), 2800};
    const auto in = rt.borrow(std::span{x});
    const auto out = rt.borrow(std::span{y});
    linalg::spmv(rt, 2, a, in, 0, out);
    linalg::spmv(rt, 1, a, in, 3, out);
    rt.wait();
    EXPECT_EQ(y, expected);
}

template <class T>
void check_dft(Runtime& rt, std::size_t n, linalg::DftOptions options) {
    std::vector<T> x = small_numbers<T>(n, 1);
    std::vector<T> y(n);
    linalg::dft(rt, rt.borrow(std::span{x}), rt.borrow(std::span{y}), options);
    rt.wait();
    const long double turn =
        (options.direction == linalg::DftDirection::forward ? -2 : 2) * std::numbers::pi_v<long double>;
    for (std::size_t k = 0; k < n; k += 1 + n / 20) {
        std::complex<long double> error = y[k];
        for (std::size_t j = 0; j < n; ++j)
            error -= std::complex<long double>{x[j]} * std::polar(1.0L, turn * (j * k % n) / n);
        EXPECT_LE(std::abs(error), 16 * std::numeric_limits<linalg::RealOf<T>>::epsilon() * std::sqrt(n))
            << k << " of " << n;
    }
}

TEST_P(OpenclLinalg, Dft) {
    Runtime rt{device_only()};
    for (const std::size_t n : {1U, 7U, 256U, 5003U}) {
        check_dft<std::complex<float>>(rt, n, {linalg::DftDirection::forward, 1000});
        check_dft<std::complex<double>>(rt, n, {linalg::DftDirection::backward, 1000});
    }
}

#if YOKE_TEST_CLBLAST
// One type, because CLBlast takes seconds to compile for each.
TEST_F(Opencl, Gemm) {
    using T = std::complex<double>;
    constexpr std::size_t m = 13;
    constexpr std::size_t n = 10;
    constexpr std::size_t k = 21;
    std::vector<T> a = small_numbers<T>(k * m, 1);
    std::vector<T> b = small_numbers<T>(k * n, 2);
    std::vector<T> c(m * n, std::nan(""));
    std::vector<T> expected(m * n);
    for (std::size_t at = 0; at < m * n; ++at) {
        for (std::size_t l = 0; l < k; ++l) expected[at] += T{2, 1} * std::conj(a[l + at % m * k]) * b[l + at / m * k];
    }

    Runtime rt{opencl_machine(0)};
    const auto tiles = [&](std::vector<T>& values, std::size_t rows) {
        return rt.borrow(MatrixView{values.data(), rows, values.size() / rows}).tiles(9);
    };
    const auto result = tiles(c, m);
    // The NaNs are on the device by the time that they must not be read.
    for (const auto& tile : result.tiles()) rt.prefetch(tile, 0);
    linalg::gemm(rt, tiles(a, k), tiles(b, k), result, {.a = linalg::Op::adjoint, .alpha = {2, 1}});
    rt.wait();
    EXPECT_EQ(c, expected);
}
#endif

TEST_F(Opencl, DoublesStayOffADeviceThatHasNone) {
    driver().answer(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config{0});
    Runtime rt{opencl_machine(0)};
    check_axpy(rt, 3.0F);
    EXPECT_THROW(check_axpy(rt, 3.0), NoWorkerError);
}

} // namespace
} // namespace yoke::test
