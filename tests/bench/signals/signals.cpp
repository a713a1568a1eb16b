#include "signals.hpp"

#include <vector>

int main(int argc, char** argv) {
    std::size_t entries = 4'000'000;
    std::vector<std::size_t> counts;
    bench::Suite suite{"Reading Matrix Market files on one core, and random fills on a GPU"};
    suite.option("--entries", entries, "The lines of each file");
#ifdef BENCH_HAS_CURAND
    suite.option("--fill", counts, "The lengths of vectors to fill on a GPU");
#endif
    suite.parse(argc, argv);

    bench::add_matrix_market_rows(suite, entries);
#ifdef BENCH_HAS_CURAND
    for (const std::size_t count : counts) bench::add_gpu_fill_rows(suite, count);
#endif
    return suite.run();
}
