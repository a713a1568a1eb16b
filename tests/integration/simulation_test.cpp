// Simulation, and through it the default policy's plan. All times here are virtual, and so exact.

#include "support/helpers.hpp"

#include <yoke/scheduler.hpp>
#include <yoke/simulation.hpp>

namespace yoke::test {
namespace {

constexpr std::size_t tile = 1024;
constexpr std::size_t tile_bytes = tile * tile * sizeof(double);
constexpr std::size_t side = 12;

constexpr std::string_view one_gpu =
    R"({"devices": [{"flops": 5e13, "memory": 8e10, "memory_rate": 3e12, "link_rate": 4e10, "launch_seconds": 1e-5}]})";
constexpr std::string_view mixed = R"({"cpus": {"count": 4, "flops": 1e11},
    "devices": [{"count": 3, "flops": 1e12, "memory": 2e8, "link_rate": 4e10, "peer_rate": 1e11}]})";

/// At made-up addresses, so that touching one would crash.
std::vector<Matrix<double>> borrow_tiles(Runtime& rt, std::size_t count) {
    std::vector<Matrix<double>> tiles;
    for (std::size_t index = 1; index <= count; ++index) {
        tiles.push_back(rt.borrow(MatrixView<double>{reinterpret_cast<double*>(index * tile_bytes), tile, tile}));
    }
    return tiles;
}

void gemm(Runtime& rt) {
    const auto tiles = borrow_tiles(rt, 3 * side * side);
    const auto at = [&](std::size_t matrix, std::size_t i, std::size_t j) {
        return tiles[(matrix * side + j) * side + i];
    };
    for (std::size_t k = 0; k < side; ++k) {
        for (std::size_t i = 0; i < side; ++i) {
            for (std::size_t j = 0; j < side; ++j) {
                rt.submit(nothing, read(at(0, i, k)), read(at(1, k, j)), read_write(at(2, i, j)),
                          Flops{2.0 * tile * tile * tile});
            }
        }
    }
    rt.wait();
}

constexpr std::size_t blocks = 64;

template <std::size_t Steps>
void stencil(Runtime& rt) {
    const auto tiles = borrow_tiles(rt, 2 * blocks);
    for (std::size_t step = 0; step < Steps; ++step) {
        const auto old = [&](std::size_t block) { return read(tiles[step % 2 * blocks + block % blocks]); };
        for (std::size_t block = 0; block < blocks; ++block) {
            rt.submit(nothing, old(block + blocks - 1), old(block), old(block + 1),
                      write(tiles[(step + 1) % 2 * blocks + block]), Flops{5.0 * tile * tile});
        }
    }
    rt.wait();
}

constexpr std::size_t cholesky_side = 2 * side;

void cholesky(Runtime& rt) {
    const auto tiles = borrow_tiles(rt, cholesky_side * cholesky_side);
    const auto at = [&](std::size_t i, std::size_t j) { return tiles[j * cholesky_side + i]; };
    constexpr double cube = tile * tile * tile;
    for (std::size_t k = 0; k < cholesky_side; ++k) {
        rt.submit(nothing, read_write(at(k, k)), Flops{cube / 3}, Priority{1});
        for (std::size_t i = k + 1; i < cholesky_side; ++i)
            rt.submit(nothing, read(at(k, k)), read_write(at(i, k)), Flops{cube});
        for (std::size_t j = k + 1; j < cholesky_side; ++j) {
            for (std::size_t i = j; i < cholesky_side; ++i) {
                rt.submit(nothing, read(at(i, k)), read(at(j, k)), read_write(at(i, j)),
                          Flops{i == j ? cube : 2 * cube});
            }
        }
    }
    rt.wait();
}

TEST(Simulation, AddsUpTransfersAndKernelsAndRunsNoBody) {
    bool ran = false;
    const auto program = [&](Runtime& rt) {
        const auto tiles = borrow_tiles(rt, 1);
        for (int task = 0; task < 2; ++task) rt.submit([&](auto) { ran = true; }, read_write(tiles[0]), Flops{3e9});
    };
    const Simulation result =
        simulate(R"({"devices": [{"flops": 1e9, "memory": 1e8, "link_rate": 8388608}]})", program);
    EXPECT_FALSE(ran);
    EXPECT_NEAR(result.seconds, 1 + 3 + 3 + 1, 1e-6);
    EXPECT_EQ(result.statistics.tasks, std::vector<std::uint64_t>{2});
}

TEST(Simulation, RepeatsExactlyUnderEachPolicy) {
    for (const std::string& policy : policy_names()) {
        const Simulation first = simulate(mixed, gemm, {.scheduler = policy});
        const Simulation second = simulate(mixed, gemm, {.scheduler = policy});
        EXPECT_EQ(first.seconds, second.seconds) << policy;
        EXPECT_EQ(first.statistics.tasks, second.statistics.tasks) << policy;
        EXPECT_EQ(first.statistics.transferred_bytes, second.statistics.transferred_bytes) << policy;
        EXPECT_EQ(std::reduce(first.statistics.tasks.begin(), first.statistics.tasks.end()), side * side * side);
    }
}

TEST(Simulation, ABadDescriptionNamesTheField) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"{", "not JSON"},
        {"\xFF\xFE{", "UTF-16"},
        {std::string(2 * mib, ' '), "larger than 1 MiB"},
        {R"({"cpus": )" + std::string(400 * kib, '[') + std::string(400 * kib, ']') + "}", "/cpus"},
        {R"({"cpus": {"count": 1.5}})", "whole number"},
        {"{}", "no worker"},
        {R"({"version": 2})", "/version"},
        {R"({"cpus": {"count": 2}})", "/cpus/flops"},
        {R"({"cpus": {"flops": "many"}})", "/cpus/flops"},
        {R"({"cpus": {"flops": 1, "cuont": 2}})", "/cpus/cuont"},
        {R"({"cpus": {"flops": 1, "codelets": {"f": {"flops": 1, "share": 2}}}})", "/cpus/codelets/f/share"},
        {R"({"devices": {}})", "/devices"},
        {R"({"devices": [{"flops": 1, "memory": -1}]})", "/devices/0/memory"},
        {R"({"devices": [{"flops": 1, "kind": "abacus"}]})", "/devices/0/kind"}};
    for (const auto& bad : cases) {
        EXPECT_TRUE(throws<ConfigError>([&] { simulate(bad.first, nothing); }, {bad.second}));
    }
}

TEST(AutoPolicy, RunsTheCriticalPathFirstWithNoHints) {
    // Twelve seconds of loose tasks, then a chain of four: four cores need four seconds only if the chain starts first.
    const auto program = [](Runtime& rt) {
        const auto tiles = borrow_tiles(rt, 13);
        for (std::size_t task = 0; task < 16; ++task) {
            rt.submit(nothing, read_write(tiles[std::min<std::size_t>(task, 12)]), Flops{1e9});
        }
        rt.wait();
    };
    constexpr std::string_view cores = R"({"cpus": {"count": 4, "flops": 1e9}})";
    EXPECT_NEAR(simulate(cores, program).seconds, 4, 1e-3);
    EXPECT_NEAR(simulate(cores, program, {.scheduler = "eager"}).seconds, 7, 1e-3);
}

/// Eight tiles, each of which takes a core 4 ms, and the bus 1 ms each way.
Simulation simulate_passes(std::size_t passes) {
    const auto program = [passes](Runtime& rt) {
        const auto tiles = borrow_tiles(rt, 8);
        for (std::size_t task = 0; task < passes * tiles.size(); ++task)
            rt.submit(nothing, read_write(tiles[task % 8]));
        rt.wait();
    };
    return simulate(R"({"cpus": {"count": 16, "flops": 1e11, "memory_rate": 2097152000},
        "devices": [{"flops": 5e13, "memory": 8e10, "memory_rate": 3e12, "link_rate": 8388608000}]})",
                    program);
}

TEST(AutoPolicy, SharesOnePassOverHostDataWithTheCores) {
    EXPECT_LT(simulate_passes(1).seconds, 4.5e-3); // the device alone takes 9 ms
}

TEST(AutoPolicy, MovesDataToTheDeviceForManyPasses) {
    const Simulation result = simulate_passes(50);
    EXPECT_GE(result.statistics.tasks.back(), 49 * 8);
    EXPECT_EQ(result.statistics.uploads, 8);
}

/// Runs on a device that holds a quarter of the `tiles`.
void expect_reuse(void (*program)(Runtime&), std::size_t tiles, std::size_t results) {
    Config config{.device_memory = tiles / 4 * tile_bytes};
    const Simulation planned = simulate(one_gpu, program, config);
    config.scheduler = "eager";
    const Simulation eager = simulate(one_gpu, program, config);
    EXPECT_LT(2 * planned.statistics.uploads, eager.statistics.uploads);
    EXPECT_LE(planned.statistics.downloads, results + results / 2);
    EXPECT_LT(planned.seconds, eager.seconds);
}

TEST(AutoPolicy, ReusesResidentTilesInGemm) {
    expect_reuse(gemm, 3 * side * side, side * side);
}

TEST(AutoPolicy, ReusesResidentBlocksInAStencil) {
    expect_reuse(stencil<8>, 2 * blocks, 2 * blocks);
}

TEST(AutoPolicy, TakesAStencilThatIsTooDeepForMemoryInPhases) {
    expect_reuse(stencil<32>, 2 * blocks, 2 * blocks * 4);
}

TEST(AutoPolicy, ReusesResidentTilesInCholesky) {
    constexpr std::size_t triangle = cholesky_side * (cholesky_side + 1) / 2;
    expect_reuse(cholesky, triangle, triangle);
}

} // namespace
} // namespace yoke::test
