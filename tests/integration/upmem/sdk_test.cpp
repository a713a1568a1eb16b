// The backend on UPMEM's own simulator, with kernels that UPMEM's compiler built. See docs/upmem.md.

#include "dpus.hpp"

#include <cstdlib>

namespace yoke::test {
namespace {

/// The interface of SCAN-RSS from the PrIM benchmarks, as built for 64-bit integers and 16 tasklets.
struct PrimArguments {
    std::uint32_t bytes;
    std::uint32_t scans; ///< If it is 0, the kernel totals.
    std::int64_t before;
};
using Sums = std::vector<std::int64_t>;

constexpr std::size_t sdk_dpus = 3;
constexpr std::size_t prim_round = 2048; ///< The kernel takes a multiple of this many elements.
constexpr std::uint32_t round_bytes = prim_round * sizeof(std::int64_t);

struct UpmemSdk : testing::Test {
    void SetUp() override {
        const char* sdk = std::getenv("YOKE_TEST_UPMEM_SDK");
        const char* kernel = std::getenv("YOKE_TEST_UPMEM_KERNEL");
        if (!sdk && !kernel) GTEST_SKIP() << "set YOKE_TEST_UPMEM_SDK and YOKE_TEST_UPMEM_KERNEL";
        ASSERT_TRUE(sdk && kernel);
        program = upmem::Program::from_file(kernel);
        set.emplace(upmem::Options{.profile = "backend=simulator",
                                   .dpus = sdk_dpus,
                                   .library = std::string{sdk} + "/lib/libdpu.so",
                                   .program_mram = 2 * round_bytes,
                                   .broadcast_mram = round_bytes});
    }

    /// The kernel works on the start of its heap, so the body moves the operand there and back.
    void scan_on(upmem::Context& dpus, DeviceSpan<std::int64_t> values) const {
        Sums padded = dpus.read(values);
        padded.resize(sdk_dpus * prim_round);
        dpus.load(*program);
        dpus.scatter(upmem::heap, std::span{padded});
        dpus.broadcast("DPU_INPUT_ARGUMENTS", PrimArguments{round_bytes, 0, 0});
        dpus.launch();
        Sums before = dpus.gather<std::int64_t>("DPU_RESULTS");
        std::exclusive_scan(before.begin(), before.end(), before.begin(), std::int64_t{0});
        dpus.scatter("DPU_INPUT_ARGUMENTS", [&](std::size_t dpu) {
            return PrimArguments{round_bytes, 1, before[dpu]};
        });
        dpus.launch();
        padded = dpus.gather<std::int64_t>({upmem::heap, round_bytes}, prim_round);
        dpus.write(values, std::span{padded}.first(values.size()));
    }

    std::optional<upmem::Program> program;
    std::optional<Dpus> set;
};

TEST_F(UpmemSdk, ScansDataThatStaysResidentAcrossLoads) {
    Sums values(5003);
    std::iota(values.begin(), values.end(), -1000);
    Sums expected = values;
    const auto handle = set->rt.borrow(std::span{values});
    const Codelet scan{"scan", on_upmem([this](upmem::Context& dpus, bool reloads, DeviceSpan<std::int64_t> x) {
                           if (reloads) dpus.unload();
                           scan_on(dpus, x);
                       })};
    for (const bool reloads : {false, false, true}) {
        set->rt.submit(scan, reloads, read_write(handle));
        std::inclusive_scan(expected.begin(), expected.end(), expected.begin());
    }
    set->rt.wait();
    EXPECT_EQ(values, expected);
    EXPECT_EQ(set->rt.statistics().uploads, 1U);
    EXPECT_EQ(set->rt.statistics().downloads, 1U);
    EXPECT_EQ(set->backend->usage().load.count, 2U);
}

/// The kernel totals everything from the start of its heap, so it can be made to reach an operand and its broadcast.
TEST_F(UpmemSdk, AKernelFindsOperandsAtTheirOffsets) {
    Sums values(sdk_dpus * prim_round);
    std::iota(values.begin(), values.end(), 1);
    const auto handle = set->rt.borrow(std::span{values});
    const auto body = [&](upmem::Context& dpus, DeviceSpan<const std::int64_t> x) {
        dpus.load(*program);
        const auto totals_up_to = [&](std::size_t end) {
            dpus.broadcast("DPU_INPUT_ARGUMENTS", PrimArguments{static_cast<std::uint32_t>(end), 0, 0});
            dpus.launch();
            return dpus.gather<std::int64_t>("DPU_RESULTS");
        };
        const std::array offsets{dpus.whole(DeviceSpan{x.data(), prim_round}), dpus.slices(x).offset};
        const std::array totals{totals_up_to(offsets[0]), totals_up_to(offsets[1]),
                                totals_up_to(offsets[1] + round_bytes)};
        for (std::size_t dpu = 0; dpu < sdk_dpus; ++dpu) {
            const auto slice = std::span{values}.subspan(dpu * prim_round, prim_round);
            EXPECT_EQ(totals[1][dpu] - totals[0][dpu], prim_round * (prim_round + 1) / 2);
            EXPECT_EQ(totals[2][dpu] - totals[1][dpu], std::reduce(slice.begin(), slice.end()));
        }
    };
    set->rt.submit(Codelet{"totals", on_upmem(body)}, read(handle));
    set->rt.wait();
}

TEST_F(UpmemSdk, TakesTransfersThatTheSdkWouldRefuse) {
    set->run([this](upmem::Context& dpus) {
        dpus.load(*program);
        for (const char* name : {upmem::heap, "DPU_RESULTS"}) {
            dpus.broadcast(name, std::span{std::string_view{"abcdefghijk"}});
            dpus.scatter({name, 7}, std::span{std::string_view{"112233"}});
            const std::vector<char> letters = dpus.gather<char>({name, 5}, 5);
            EXPECT_EQ(std::string(letters.begin(), letters.end()), "fg11jfg22jfg33j");
        }
        EXPECT_TRUE(throws<UsageError>([&] { dpus.broadcast("absent", 1); }, {"'absent'"}));
    });
}

TEST_F(UpmemSdk, AFaultIsATaskErrorAndSparesMram) {
    // The kernel looks this number up in a table, far outside WRAM.
    const DpuBody faults = [this](upmem::Context& dpus) {
        dpus.load(*program);
        dpus.broadcast("DPU_INPUT_ARGUMENTS", PrimArguments{0, 1 << 20, 0});
        dpus.launch();
    };
    const Codelet scan{"scan", on_upmem([this](upmem::Context& dpus, auto x) { scan_on(dpus, x); })};
    Sums values{1, 2, 3};
    const auto handle = set->rt.borrow(std::span{values});
    set->rt.submit(scan, read_write(handle));
    set->rt.wait();
    EXPECT_TRUE(throws<DeviceError>([&] { set->run(faults); }, {"fault"}));

    set->rt.submit(scan, read_write(handle));
    set->rt.wait();
    EXPECT_EQ(values, (Sums{1, 4, 10}));
    EXPECT_EQ(set->rt.statistics().uploads, 1U);
}

} // namespace
} // namespace yoke::test
