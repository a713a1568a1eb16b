#include "world.hpp"

namespace yoke::test {
namespace {

TEST(Matrices, ARankStoresOnlyItsOwnTiles) {
    World world;
    const auto a = world.tiled_matrix<double>(64, 48, 16);
    EXPECT_EQ(allocated_bytes(world.runtime()), 0);
    generate(world, a);
    world.wait();
    const mpi::BlockCyclic grid = a.grid().value();
    EXPECT_EQ(grid.grid_rows, world.size() == 4 ? 2 : 1);
    std::size_t own = 0;
    for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 3; ++j) {
            const int owner = i % grid.grid_rows * grid.grid_cols + j % grid.grid_cols;
            EXPECT_EQ(a.owner(static_cast<std::size_t>(i), static_cast<std::size_t>(j)), owner);
            own += owner == world.rank() ? 16 * 16 * sizeof(double) : 0;
        }
    }
    EXPECT_EQ(allocated_bytes(world.runtime()), own);
}

TEST(Matrices, ScatterRedistributeAndGatherKeepEveryElement) {
    World world;
    // The second has fewer tiles than most jobs have ranks.
    for (const auto& [rows, cols] : {std::pair<std::size_t, std::size_t>{101, 67}, {9, 2}, {0, 0}}) {
        const std::size_t ld = rows + 3;
        std::vector<double> whole(ld * cols);
        for (std::size_t index = 0; index < whole.size(); ++index) whole[index] = element(index % ld, index / ld);
        const auto a = world.tiled_matrix<double>(rows, cols, 32);
        const auto b = world.tiled_matrix<double>(
            rows, cols, {7, 50}, [&](std::size_t i, std::size_t j) { return world.at(static_cast<int>(3 * i + j)); });
        const bool is_root = world.rank() == world.last();
        scatter(world, is_root ? MatrixView{whole.data(), rows, cols, ld} : MatrixView<double>{}, a, world.last());
        redistribute(world, a, b);
        EXPECT_TRUE(is_generated(world, b));
    }
}

TEST(Matrices, AScalapackArrayIsUsedInPlace) {
    World world;
    constexpr std::size_t n = 70;
    constexpr std::size_t block = 24;
    const int grid_rows = world.size() % 2 == 0 ? 2 : 1;
    const mpi::BlockCyclic grid{grid_rows, world.size() / grid_rows, false, grid_rows - 1, 0};
    // The global indices that this rank holds, by ScaLAPACK's rule.
    const auto held = [](int place, int first, int places) {
        std::vector<std::size_t> indices;
        for (std::size_t index = 0; index < n; ++index) {
            if ((static_cast<int>(index / block) + first) % places == place) indices.push_back(index);
        }
        return indices;
    };
    const auto rows = held(world.rank() % grid_rows, grid.first_row, grid.grid_rows);
    const auto cols = held(world.rank() / grid_rows, grid.first_col, grid.grid_cols);
    std::vector<double> memory((rows.size() + 1) * cols.size(), -1);
    const MatrixView local{memory.data(), rows.size(), cols.size(), rows.size() + 1};

    const auto a = world.borrow(local, n, n, block, grid);
    generate(world, a);
    EXPECT_TRUE(is_generated(world, a));
    std::size_t wrong = 0;
    for (std::size_t j = 0; j < cols.size(); ++j) {
        for (std::size_t i = 0; i < rows.size(); ++i) wrong += local(i, j) != element(rows[i], cols[j]) ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0);
    EXPECT_EQ(std::ranges::count(memory, -1), cols.size());
}

TEST(Matrices, BadShapesAreRefused) {
    World world;
    const auto make = [&](std::size_t n, std::size_t tile, const mpi::Distribution& distribution = {}) {
        return world.tiled_matrix<double>(n, n, tile, distribution);
    };
    EXPECT_TRUE(throws<UsageError>([&] { make(8, 0); }, {"a tile"}));
    EXPECT_TRUE(throws<UsageError>([&] { make(SIZE_MAX / 2, 1 << 20); }));
    EXPECT_TRUE(throws<UsageError>([&] { make(1 << 22, 1); }, {"too many"}));
    EXPECT_TRUE(throws<UsageError>([&] { make(8, 2, mpi::BlockCyclic{2, world.size()}); }, {"does not fit"}));
    EXPECT_TRUE(throws<UsageError>([&] { std::ignore = make(8, 2)(4, 0); }, {"outside"}));
    EXPECT_TRUE(throws<UsageError>([&] { generate(world, make(8, 2, [](auto...) { return 99; })); }, {"rank 99"}));
    EXPECT_TRUE(throws<UsageError>([&] { redistribute(world, make(8, 2), make(9, 2)); }, {"different sizes"}));
}

TEST(Matrices, TooSmallAnArrayOnOneRankEndsOnAll) {
    World world;
    const auto a = world.tiled_matrix<double>(8, 8, 4);
    generate(world, a);
    std::vector<double> small(7 * 8);
    EXPECT_TRUE(throws<UsageError>(
        [&] {
            gather(world, a, MatrixView{small.data(), 7, 8});
        },
        {world.rank() == 0 ? "7 by 8" : "rank 0"}));
    EXPECT_TRUE(throws<mpi::MismatchError>([&] { world.wait(); }, {"rank 0"}));
}

} // namespace
} // namespace yoke::test
