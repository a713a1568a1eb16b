// The distributed routines run the tasks that one node runs, so they have to give its results.

#include "world.hpp"

#include <yoke/mpi/linalg.hpp>

#include <random>

namespace yoke::test {
namespace {

using Complex = std::complex<double>;
using linalg::Op;
using linalg::Triangle;

constexpr std::size_t order = 115;
constexpr std::size_t tile_width = 18;

/// One matrix twice: whole on every rank, and distributed.
struct Twins {
    Twins(World& world, std::size_t cols, const mpi::Distribution& distribution = {}, double diagonal = 0)
        : values(order * cols), spread{world.tiled_matrix<Complex>(order, cols, tile_width, distribution)} {
        std::mt19937 random{static_cast<unsigned>(cols)};
        std::uniform_real_distribution<double> uniform{-1, 1};
        for (Complex& value : values) value = {uniform(random), uniform(random)};
        for (std::size_t index = 0; index < cols && diagonal != 0; ++index) values[index * (order + 1)] = diagonal;
        scatter(world, MatrixView{values.data(), order, cols}, spread);
        whole = world.runtime().borrow(MatrixView{values.data(), order, cols}).tiles(tile_width);
    }

    void expect_equal(World& world) const {
        std::vector<Complex> gathered(values.size());
        gather(world, spread, MatrixView{gathered.data(), order, spread.cols()});
        const auto are_close = [](Complex a, Complex b) { return std::abs(a - b) < 1e-9; };
        EXPECT_TRUE(world.rank() != 0 || std::ranges::equal(gathered, values, are_close));
    }

    std::vector<Complex> values;
    TiledMatrix<Complex> whole;
    mpi::TiledMatrix<Complex> spread;
};

TEST(Routines, CholeskyMatchesOneNodeOnAnyDistribution) {
    World world{{.fan_out = 2}};
    const int rows = world.size() % 2 == 0 ? 2 : world.size();
    const std::array<mpi::Distribution, 3> distributions{
        mpi::BlockCyclic{rows, world.size() / rows, false, rows - 1, 0}, mpi::BlockCyclic{1, std::min(2, world.size())},
        [&](std::size_t i, std::size_t j) { return world.at(static_cast<int>(i * i + j)); }};
    for (const mpi::Distribution& distribution : distributions) {
        for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
            const Twins a{world, order, distribution, 2 * order};
            const Twins b{world, 20};
            mpi::cholesky(world, a.spread, triangle);
            mpi::cholesky_solve(world, a.spread, b.spread, triangle);
            linalg::cholesky(world.runtime(), a.whole, triangle);
            linalg::cholesky_solve(world.runtime(), a.whole, b.whole, triangle);
            a.expect_equal(world);
            b.expect_equal(world);
        }
    }
}

TEST(Routines, LuMatchesOneNode) {
    World world;
    for (const mpi::BlockCyclic grid : {mpi::BlockCyclic{}, mpi::BlockCyclic{world.size(), 1}}) {
        const Twins a{world, order, grid};
        const Twins b{world, 20, grid};
        mpi::lu_solve(world, a.spread, mpi::lu(world, a.spread), b.spread);
        linalg::lu_solve(world.runtime(), a.whole, linalg::lu(world.runtime(), a.whole), b.whole);
        a.expect_equal(world);
        b.expect_equal(world);
    }
}

TEST(Routines, GemmMatchesOneNode) {
    World world;
    const Twins a{world, 40};
    const Twins c{world, order};
    const linalg::Product<Complex> product{Op::none, Op::adjoint, {1, 2}, 0.5};
    mpi::gemm(world, a.spread, a.spread, c.spread, product);
    linalg::gemm(world.runtime(), a.whole, a.whole, c.whole, product);
    c.expect_equal(world);
    EXPECT_TRUE(throws<UsageError>([&] { mpi::gemm(world, a.spread, a.spread, c.spread); }, {"columns in op(A)"}));
    EXPECT_TRUE(throws<UsageError>([&] { mpi::gemm(world, c.spread, c.spread, c.spread); }, {"also reads"}));
}

TEST(Routines, AnIndefiniteMatrixFailsOnEveryRank) {
    World world;
    const Twins a{world, order, {}, 3};
    mpi::cholesky(world, a.spread);
    EXPECT_TRUE(throws<Error>([&] { world.wait(); }, {"not positive definite"}));
}

TEST(Routines, APlayedRankRunsItsOwnTasksAndNoOthers) {
    constexpr std::size_t tiles = 40;
    World played{{.play = {{7, 16}}}};
    const auto a = played.tiled_matrix<double>(tiles, tiles, 1);
    generate(played, a);
    mpi::cholesky(played, a);
    played.wait();
    std::uint64_t expected = 0;
    for (std::size_t j = 3; j < tiles; j += 4) {
        for (std::size_t i = 1; i < tiles; i += 4) expected += 1 + (i > j ? j + 1 : 0);
    }
    const std::vector<std::uint64_t> counts = played.runtime().statistics().tasks;
    EXPECT_EQ(std::reduce(counts.begin(), counts.end()), expected);
}

} // namespace
} // namespace yoke::test
