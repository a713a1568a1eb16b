// Random programs on seeded machines, with faults. Each prints its seed before it starts, so the last one printed
// repeats a failure, crash or hang exactly:
//
//     YOKE_TEST_SEEDS=7 stress_test --gtest_filter=Deterministic.Graphs

#include "seeded_machine.hpp"
#include "seeds.hpp"

#include <gtest/gtest.h>

#include <iostream>

namespace yoke::test {
namespace {

struct SeededRun {
    std::string failure;
    std::uint64_t history = 0;
    std::uint64_t faults = 0;
    std::uint64_t lost_devices = 0;
    Summary summary;
};

/// Mostly many features, and at times so few that each comes up often.
Features any_features(Dice& dice) {
    Features features{dice.random_word()};
    features = dice.one_in(4) ? features & Features{dice.random_word()} : features | Features{dice.random_word()};
    return features;
}

SeededRun run_seed(std::uint64_t seed) {
    std::cout << "seed " << seed << '\n' << std::flush;
    const auto machine = std::make_shared<SeededMachine>(seed);
    Dice dice{seed + (std::uint64_t{1} << 32U)};
    const Features features = any_features(dice);
    const Scale scale{.roots = 2 + dice.below(10), .actions = 8 + dice.below(48), .small_matrices = true};
    SeededRun run;
    try {
        Config config = machine->config();
        config.backends = {machine};
        run.summary = run_random_program(config, features, seed, scale, *machine);
    } catch (const std::exception& error) {
        run.failure = error.what();
    }
    if (run.failure.empty())
        run.failure = machine.use_count() > 1 ? "the engine was never freed" : machine->objection();
    if (!run.failure.empty()) run.failure += " (" + machine->describe() + "; " + to_string(features) + ")";
    run.history = machine->world().history;
    run.faults = machine->world().faults;
    run.lost_devices = machine->world().lost_devices;
    return run;
}

TEST(Deterministic, Graphs) {
    const Seeds seeds = Seeds{0, 499}.unless_chosen();
    SeededRun total;
    for (std::uint64_t seed = seeds.first; seed <= seeds.last; ++seed) {
        const SeededRun run = run_seed(seed);
        ASSERT_EQ(run.failure, "") << "seed " << seed;
        total.history ^= run.history;
        total.faults += run.faults;
        total.lost_devices += run.lost_devices;
        total.summary.tasks += run.summary.tasks;
        total.summary.evictions += run.summary.evictions;
        total.summary.errors += run.summary.errors;
    }
    std::cout << seeds.last - seeds.first + 1 << " graphs, " << total.summary.tasks << " tasks, "
              << total.summary.evictions << " evictions, " << total.faults << " faults, " << total.lost_devices
              << " lost devices, " << total.summary.errors << " errors seen, history " << total.history << '\n';
    if (seeds.last - seeds.first < 100) return;
    EXPECT_GT(total.summary.evictions, 0U);
    EXPECT_GT(total.summary.errors, 0U);
}

TEST(Deterministic, ASeedRepeatsEveryEvent) {
    const Seeds seeds = Seeds{0, 39}.unless_chosen();
    std::vector<std::uint64_t> histories;
    for (std::uint64_t seed = seeds.first; seed <= seeds.last; ++seed) histories.push_back(run_seed(seed).history);
    // Backwards, so that each finds the heap in another state.
    for (std::uint64_t seed = seeds.last; !histories.empty(); --seed, histories.pop_back()) {
        ASSERT_EQ(run_seed(seed).history, histories.back()) << "seed " << seed;
    }
}

} // namespace
} // namespace yoke::test
