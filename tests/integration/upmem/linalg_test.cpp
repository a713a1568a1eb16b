// The DPU kernels of yoke::linalg.

#include "dpus.hpp"

#include <yoke/linalg/sparse.hpp>

#include <random>

namespace yoke::test {
namespace {

/// Fewer than the DPUs, prime, and around a round of all tasklets' blocks on each of three DPUs.
constexpr std::array<std::size_t, 6> awkward_sizes{1, 2, 97, 6144, 12'289, 30'011};

/// With 128 KiB of each DPU's MRAM left for operands.
constexpr std::size_t set_aside = 32 * mib - 64 * kib;

template <class T>
void check_axpy(Runtime& rt, T alpha, std::size_t size) {
    std::vector<T> x(size);
    std::vector<T> y(size);
    std::vector<T> expected(size);
    for (std::size_t i = 0; i < size; ++i) {
        x[i] = alpha * T(static_cast<float>(i % 101));
        y[i] = T(static_cast<float>(i % 7));
        expected[i] = y[i] + alpha * x[i];
    }
    linalg::axpy(rt, alpha, rt.borrow(std::span{x}), rt.borrow(std::span{y}));
    EXPECT_EQ(y, expected);
}

template <class T>
std::vector<T> random_integers(std::size_t size) {
    std::vector<T> values(size);
    std::ranges::generate(values, [random = std::mt19937_64{size}]() mutable { return static_cast<T>(random()); });
    return values;
}

template <class T>
void scan_on_host(std::vector<T>& values) {
    std::partial_sum(values.begin(), values.end(), values.begin(), std::plus<std::make_unsigned_t<T>>{});
}

template <class T>
void check_scan(Runtime& rt, std::size_t size) {
    std::vector<T> in = random_integers<T>(size);
    std::vector<T> out(size);
    linalg::scan(rt, rt.borrow(std::span{in}), rt.borrow(std::span{out}));
    scan_on_host(in);
    EXPECT_EQ(out, in);
}

/// Small whole numbers, so that any order of summing gives the same result.
template <class T>
void check_spmv(Runtime& rt, const std::vector<std::int32_t>& row_lengths, std::size_t cols, T beta) {
    std::vector<std::int32_t> offsets{0};
    std::vector<std::int32_t> columns;
    std::vector<T> values;
    std::vector<T> x(cols);
    std::vector<T> y(row_lengths.size(), beta == 0 ? std::numeric_limits<T>::quiet_NaN() : 1);
    std::vector<T> expected;
    std::mt19937 random{1};
    std::ranges::generate(x, [&] { return static_cast<T>(random() % 5); });
    for (const std::int32_t length : row_lengths) {
        expected.push_back(beta);
        for (std::int32_t entry = 0; entry < length; ++entry) {
            columns.push_back(static_cast<std::int32_t>(random() % cols));
            values.push_back(static_cast<T>(random() % 9) - 4);
            expected.back() += 2 * values.back() * x[static_cast<std::size_t>(columns.back())];
        }
        offsets.push_back(offsets.back() + length);
    }
    const linalg::SparseMatrix<T> a{rt, borrow_csr(rt, cols, offsets, columns, values)};
    linalg::spmv(rt, 2, a, rt.borrow(std::span{x}), beta, rt.borrow(std::span{y}));
    EXPECT_EQ(y, expected);
}

TEST(DpuLinalg, AxpyTakesAnySize) {
    Dpus set{{.dpus = 3}};
    for (const std::size_t size : awkward_sizes) check_axpy(set.rt, 1.5F, size);
    for (const std::size_t size : awkward_sizes) check_axpy(set.rt, std::complex{2.0, -3.0}, size);
    check_axpy(set.rt, -0.25, 1009);
    check_axpy(set.rt, std::complex{2.0F, 0.5F}, 1009);
}

TEST(DpuLinalg, ScanTakesAnySize) {
    Dpus set{{.dpus = 3}};
    for (const std::size_t size : awkward_sizes) check_scan<std::int32_t>(set.rt, size);
    for (const std::size_t size : awkward_sizes) check_scan<std::uint64_t>(set.rt, size);
}

TEST(DpuLinalg, SpmvTakesAnyShape) {
    Dpus set{{.dpus = 3}};
    check_spmv<float>(set.rt, {1}, 1, 0);
    check_spmv<float>(set.rt, {0, 0, 0}, 4, 3);
    check_spmv<float>(set.rt, {0, 2, 5003, 0, 0, 1, 64, 65, 0}, 777, 0);
    check_spmv<double>(set.rt, std::vector<std::int32_t>(5003, 3), 5003, -1);
}

TEST(DpuLinalg, SpmvOutgrowsTheHeapAndTheBroadcast) {
    Dpus set{{.dpus = 2, .program_mram = 2 * kib, .broadcast_mram = 2 * kib}};
    std::vector<std::int32_t> lengths(601, 2);
    lengths[17] = 900;
    check_spmv<float>(set.rt, lengths, 1031, 1);
    check_spmv<double>(set.rt, lengths, 521, 0);
}

TEST(DpuLinalg, DataLargerThanMram) {
    Dpus set{{.dpus = 2, .program_mram = set_aside, .broadcast_mram = set_aside}};
    check_axpy(set.rt, 3.0, 40'009);
    check_scan<std::int64_t>(set.rt, 40'009);
    check_spmv<double>(set.rt, std::vector<std::int32_t>(5003, 5), 5003, 1);
    EXPECT_GT(set.rt.statistics().evictions, 0U);
}

TEST(DpuLinalg, TwoSetsShareAScan) {
    Config config = machine(0);
    config.backends.push_back(upmem::make_backend({.profile = "emulator", .dpus = 2}));
    Dpus set{{.dpus = 3}, config};
    std::vector<std::int32_t> values = random_integers<std::int32_t>(5003);
    std::vector<std::int32_t> expected = values;
    const auto blocks = set.rt.borrow(std::span{values}).split(4);
    linalg::scan(set.rt, blocks, blocks);
    set.rt.wait();
    scan_on_host(expected);
    EXPECT_EQ(values, expected);
}

TEST(DpuLinalg, AChainMovesOnlyArgumentsAndTotals) {
    Dpus set{{.dpus = 3}};
    std::vector<std::int64_t> values = random_integers<std::int64_t>(30'011);
    std::vector<std::int64_t> expected = values;
    const auto handle = set.rt.borrow(std::span{values});
    for (int step = 0; step < 5; ++step) {
        linalg::scan(set.rt, handle, handle);
        scan_on_host(expected);
    }
    set.rt.wait();
    EXPECT_EQ(values, expected);
    EXPECT_EQ(set.rt.statistics().uploads, 1U);
    EXPECT_EQ(set.rt.statistics().downloads, 1U);
    EXPECT_EQ(set.backend->usage().load.count, 1U);
    EXPECT_LT(set.backend->usage().sync.bytes, 5U * 3 * 64);
}

} // namespace
} // namespace yoke::test
