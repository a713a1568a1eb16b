#include "support/cholesky.hpp"

#include <cblas.h>

namespace yoke::test {
namespace {

using Cholesky = Anywhere;
INSTANTIATE_TEST_SUITE_P(On, Cholesky, testing::Bool(), Anywhere::name);

TEST_P(Cholesky, FindsTheKnownFactor) {
    expect_factorizations<float>(rt);
    expect_factorizations<double>(rt);
}

TEST_P(Cholesky, IsStableWhenIllConditioned) {
    expect_stability(rt);
}

TEST_P(Cholesky, NamesTheFailingColumn) {
    expect_failing_columns<float>(rt);
    expect_failing_columns<double>(rt);
}

TEST_P(Cholesky, ComposesWithTasksOnOwnedTiles) {
    KnownFactorization<double> problem{50};
    const auto borrowed = rt.borrow(problem.view()).tiles(16);
    const auto owned = rt.tiled_matrix<double>(50, 50, 16);
    for (std::size_t t = 0; t < owned.tiles().size(); ++t) rt.copy(borrowed.tiles()[t], owned.tiles()[t]);
    linalg::cholesky(rt, owned);
    for (std::size_t t = 0; t < owned.tiles().size(); ++t) rt.copy(owned.tiles()[t], borrowed.tiles()[t]);
    rt.wait();
    EXPECT_TRUE(problem.is_factored());
}

TEST_P(Cholesky, NeedsRowsAndColumnsCutAlike) {
    KnownFactorization<double> problem{8};
    EXPECT_THROW(linalg::cholesky(rt, rt.borrow(problem.view()).split(2, 4)), UsageError);
    EXPECT_THROW(linalg::cholesky(rt, rt.borrow(problem.view().block(0, 0, 8, 6))), UsageError);
}

TEST(CholeskyUnderPressure, FinishesOnDevicesThatHoldAFewTiles) {
    for (const std::size_t cpus : {0U, 2U}) {
        Config config = machine_with(cpus, {.devices = 2, .max_delay = std::chrono::microseconds{50}});
        config.device_memory = 4 * sizeof(double) * 16 * 16;
        KnownFactorization<double> problem{120};
        Runtime rt{config};
        linalg::cholesky(rt, rt.borrow(problem.view()).tiles(16));
        EXPECT_TRUE(problem.is_factored());
    }
}

TEST(Blas, HasOneThreadInsideWorkersAndTheCallersCountAfterwards) {
    const int original = openblas_get_num_threads();
    openblas_set_num_threads(2);
    const int before = openblas_get_num_threads(); // still 1 in a serial build
    {
        Runtime rt{machine(2)};
        rt.run_on_each_worker([] { EXPECT_EQ(openblas_get_num_threads(), 1); });
    }
    EXPECT_EQ(openblas_get_num_threads(), before);
    openblas_set_num_threads(original);
}

} // namespace
} // namespace yoke::test
