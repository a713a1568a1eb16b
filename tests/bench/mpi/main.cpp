// Yoke beside plain MPI, ScaLAPACK and StarPU-MPI. It starts its own jobs, with Open MPI's mpirun.

#include "bench.hpp"

#include <cblas.h>
#include <fmt/format.h>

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

yoke::Config on_cpus() {
    yoke::Config config = yoke::Config::from_environment();
    config.cuda_devices = config.opencl_devices = config.dpus = 0;
    return config;
}

std::size_t own_cores() {
    return yoke::Runtime{yoke::mpi::share_host(on_cpus())}.workers().size();
}

Jobs::~Jobs() {
    if (has_started_) MPI_Finalize();
}

std::string Jobs::launcher(std::size_t ranks, std::size_t cores_each) const {
    // All ranks are on this host, and probing for networks would double each start.
    return fmt::format(
        "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun -n {} {} --mca pml ob1 --mca btl self,vader",
        ranks,
        ranks * cores_each <= suite_->cores() ? fmt::format("--map-by slot:PE={} --bind-to core", cores_each)
                                              : "--oversubscribe --bind-to none");
}

void Jobs::add(const Row& row, const Contender& contender, const std::function<double()>& measure) {
    suite_->add(row, contender, [this, measure] {
        if (!std::exchange(has_started_, true)) {
            int provided = 0;
            MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
            openblas_set_num_threads(1);
        }
        return measure();
    });
}

namespace {

/// Keeps the library that was used last running, as StarPU is slow to start.
class Choleskys {
public:
    using Maker = std::unique_ptr<Library> (*)();

    Choleskys(Jobs& jobs, std::size_t n, std::vector<std::size_t> tiles)
        : jobs_{&jobs}, n_{n}, tiles_{std::move(tiles)} {}

    void add(const Contender& contender, Maker make) {
        const std::string name = "n = " + with_commas(n_);
        for (const std::size_t tile : tiles_) add_cell(name + ", best tiles", contender, make, tile);
        add_cell(name + ", tiles of 64", contender, make, 64);
    }

private:
    void add_cell(const std::string& name, const Contender& contender, Maker make, std::size_t tile) {
        jobs_->add({name, "Cholesky across ranks", gigaflops_per_second}, contender, [=, this] {
            if (std::exchange(maker_, make) != make) library_.reset();
            if (!library_) library_ = make();
            std::array<int, 2> grid{};
            MPI_Dims_create(world_size(), 2, grid.data());
            const Problem problem{{n_, n_, example::Formula::Shape::positive_definite}, tile, grid[1], grid[0]};
            return 1 / best_of(jobs_->suite().runs(), [&] { return 1 / measure_cholesky(*library_, problem); });
        });
    }

    Jobs* jobs_;
    std::size_t n_;
    std::vector<std::size_t> tiles_;
    Maker maker_ = nullptr;
    std::unique_ptr<Library> library_;
};

} // namespace
} // namespace bench

int main(int argc, char** argv) {
    using namespace bench;
    std::size_t size = 8192;
    std::vector<std::size_t> tiles{128, 256, 512};
    std::vector<std::size_t> played{250, 1000};
    std::size_t rounds = 20'000;
    std::size_t mebibytes = 128;
    Suite suite{"Yoke across MPI ranks on one host", 2};
    suite.option("--size", size, "Rows of the matrix of Cholesky");
    suite.option("--tiles", tiles, "Its tile sizes, of which the best counts");
    suite.option("--played", played, "Tiles across the matrices of the played rank");
    suite.option("--rounds", rounds, "The length of the measures of overhead");
    suite.option("--mib", mebibytes, "The size of a large transfer, and of a checkpoint");
    suite.parse(argc, argv);

    Jobs jobs{suite};
    add_overheads(jobs, rounds);
    add_bulk_data(jobs, mebibytes << 20);
    for (const std::size_t across : played) add_playing(jobs, across);

    const std::size_t few = std::max(suite.cores() / 4, 2UL);
    const std::size_t cores_each = std::max(suite.cores() / few, 1UL);
    const std::string few_ranks = jobs.launcher(few, cores_each);
    const std::string many_ranks = jobs.launcher(std::max(suite.cores(), 2UL), 1);
    Choleskys choleskys{jobs, size, tiles};
    choleskys.add({"Yoke", {few_ranks}}, make_yoke);
    // It does better with a rank on each core than with threaded BLAS.
    if constexpr (BENCH_HAS_SCALAPACK) choleskys.add({"ScaLAPACK", {many_ranks}}, make_scalapack);
    if constexpr (BENCH_HAS_STARPU_MPI) {
        // Its MPI thread spins, and so gets a core if there is one to spare.
        const auto workers = fmt::format("STARPU_SILENT=1 STARPU_NCPU={} ", std::max(cores_each - 1, 1UL));
        choleskys.add({"StarPU-MPI", {workers + few_ranks}}, make_starpu);
    }
    return suite.run();
}
