#include "signals.hpp"

#include <vector>

int main(int argc, char** argv) {
    std::size_t entries = 4'000'000;
    std::vector<std::size_t> counts;
    bench::Suite suite{"Reading Matrix Market files on one core, and random fills on a GPU", 1};
    suite.option("--entries", entries, "The lines of each file");
    suite.option("--fill", counts, "Fill vectors of these lengths on a GPU instead");
    suite.parse(argc, argv);

    if (counts.empty()) bench::add_matrix_market_rows(suite, entries);
#ifdef BENCH_HAS_CURAND
    for (const std::size_t count : counts) bench::add_gpu_fill_rows(suite, count);
#else
    suite.require("cuRAND", [&] { return counts.empty(); });
#endif
    return suite.run();
}
