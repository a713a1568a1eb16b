// Yoke beside plain MPI, ScaLAPACK and StarPU-MPI, one after another in one job.

#include "bench.hpp"

#include <cblas.h>
#include <fmt/format.h>

#include <sstream>

namespace bench {

int world_rank() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int world_size() {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

double reduced(double value, MPI_Op operation) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return value;
}

double seconds_on_all(const std::function<void()>& work) {
    MPI_Barrier(MPI_COMM_WORLD);
    const example::Stopwatch stopwatch;
    work();
    return reduced(stopwatch.seconds(), MPI_MAX);
}

void print_row(const std::string& name, const std::string& contender, double value, const char* unit) {
    if (world_rank() != 0) return;
    fmt::print("{:48}{:12}{:10.2f} {}\n", name, contender, value, unit);
    std::fflush(stdout);
}

yoke::Config on_cpus() {
    yoke::Config config = yoke::Config::from_environment();
    config.cuda_devices = config.opencl_devices = config.dpus = 0;
    return config;
}

std::size_t own_cores() {
    return yoke::Runtime{yoke::mpi::share_host(on_cpus())}.workers().size();
}

namespace {

struct Choices {
    std::string measures = "crossing,skipping,idling,playing,cholesky";
    std::string contenders = "Yoke,ScaLAPACK,StarPU";
    std::string tiles = "64,128,256,384,512";
    std::string played = "250,500,1000";
    std::size_t grid_rows = 0;
    std::size_t rounds = 100'000;

    [[nodiscard]] bool has(std::string_view measure) const { return measures.find(measure) != std::string::npos; }
};

std::vector<std::string> items_of(const std::string& list) {
    std::vector<std::string> items;
    std::istringstream input{list};
    for (std::string item; std::getline(input, item, ',');) items.push_back(item);
    return items;
}

std::unique_ptr<Contender> make_contender(const std::string& name) {
    if (name == "Yoke") return make_yoke();
    if constexpr (BENCH_HAS_SCALAPACK) {
        if (name == "ScaLAPACK") return make_scalapack();
    }
    if constexpr (BENCH_HAS_STARPU_MPI) {
        if (name == "StarPU") return make_starpu();
    }
    if (world_rank() == 0) fmt::print("{} is not installed\n", name);
    return nullptr;
}

double best_of(std::size_t attempts, const std::function<double()>& rate) {
    double best = 0;
    for (std::size_t attempt = 0; attempt < attempts; ++attempt) best = std::max(best, rate());
    return best;
}

void compare(const std::string& name, const example::Options& options, const Choices& choices) {
    const std::unique_ptr<Contender> contender = make_contender(name);
    if (!contender) return;
    std::array<int, 2> grid{0, static_cast<int>(choices.grid_rows)};
    MPI_Dims_create(world_size(), 2, grid.data());
    for (const std::string& tile : items_of(choices.tiles)) {
        const Problem problem{{options.size, options.size, example::Formula::Shape::positive_definite},
                              std::stoul(tile),
                              grid[1],
                              grid[0]};
        print_row(fmt::format("cholesky {}, tile {}, grid {} x {}", options.size, tile, grid[1], grid[0]), name,
                  best_of(options.repeat, [&] { return measure_cholesky(*contender, problem); }), "GFLOP/s");
    }
}

bool measure_all(const example::Options& options, const Choices& choices) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
    openblas_set_num_threads(1);
    if (choices.has("crossing") && world_size() > 1) measure_crossing(choices.rounds);
    if (choices.has("skipping") && world_size() > 1) measure_skipping(10 * choices.rounds);
    if (choices.has("idling")) measure_idling(static_cast<double>(choices.rounds) * 1e-5);
    for (const std::string& tiles : items_of(choices.played)) {
        if (choices.has("playing")) measure_playing(std::stoul(tiles), true);
        if (choices.has("unpruned")) measure_playing(std::stoul(tiles), false);
    }
    for (const std::string& name : items_of(choices.contenders)) {
        if (choices.has("cholesky")) compare(name, options, choices);
    }
    MPI_Finalize();
    return true;
}

} // namespace
} // namespace bench

int main(int argc, char** argv) {
    bench::Choices choices;
    const example::Options defaults{.size = 8192, .repeat = 2};
    return example::run({"Yoke across MPI ranks, beside its peers",
                         defaults,
                         [&](const example::Options& options) { return bench::measure_all(options, choices); },
                         {"double"},
                         {{"--measures", &choices.measures, "What to measure; there is also unpruned"},
                          {"--contenders", &choices.contenders, "The libraries"},
                          {"--tiles", &choices.tiles, "The tile sizes of Cholesky"},
                          {"--grid-rows", &choices.grid_rows, "The rows of the grid of ranks"},
                          {"--played", &choices.played, "The tiles across the matrices of the played rank"},
                          {"--rounds", &choices.rounds, "The length of the measures of overhead"}}},
                        argc, argv);
}
