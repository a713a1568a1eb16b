// Large data on its way to another rank, and to and from a checkpoint.

#include "bench.hpp"

#include <yoke/mpi/checkpoint.hpp>

#include <fmt/format.h>

#include <fcntl.h>
#include <unistd.h>

namespace bench {
namespace {

using Slab = yoke::mpi::Vector<double>;

void fill_slab(yoke::mpi::Cluster& cluster, const Slab& slab, double value) {
    cluster.submit([value](std::span<double> all) { std::ranges::fill(all, value); }, write(slab));
}

void check_slab(yoke::mpi::Cluster& cluster, const Slab& slab, double value) {
    cluster.submit([value](std::span<const double> all) { check(std::ranges::count(all, value) == std::ssize(all)); },
                   read(slab));
    cluster.wait();
}

double transfer_seconds(std::size_t count, std::size_t runs) {
    yoke::mpi::Cluster cluster{MPI_COMM_WORLD, {}, on_cpus()};
    const Slab slab = cluster.vector<double>(count, 0);
    const auto last = cluster.scalar<double>(1);
    double value = 0;
    return best_of(runs + 1, [&] {
        fill_slab(cluster, slab, ++value);
        cluster.wait();
        const double seconds = seconds_on_all([&] {
            cluster.submit([](std::span<const double> all, double& end) { end = all.back(); }, read(slab), write(last));
            cluster.wait();
        });
        check(*cluster.acquire(read(last)) == value);
        return seconds;
    });
}

double plain_transfer_seconds(std::size_t count, std::size_t runs) {
    std::vector<double> slab(count, world_rank());
    const double seconds = best_of(runs + 1, [&] {
        return seconds_on_all([&] { MPI_Bcast(slab.data(), static_cast<int>(count), MPI_DOUBLE, 1, MPI_COMM_WORLD); });
    });
    check(slab.back() == 1);
    return seconds;
}

/// A temporary folder that the ranks share.
class Folder {
public:
    Folder() { std::filesystem::create_directories(path); }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() {
        MPI_Barrier(MPI_COMM_WORLD);
        std::error_code ignored;
        if (world_rank() == 0) std::filesystem::remove_all(path, ignored);
    }

    std::filesystem::path path =
        std::filesystem::temp_directory_path() / fmt::format("yoke-bench-{}", reduced(getpid(), MPI_MAX));
};

enum class Way : bool { save, restore };

/// Each rank has half of the data.
double checkpoint_seconds(std::size_t count, std::size_t runs, Way way) {
    const Folder folder;
    yoke::mpi::Cluster cluster{MPI_COMM_WORLD, {}, on_cpus()};
    const std::array slabs{cluster.vector<double>(count / 2, 0), cluster.vector<double>(count / 2, 1)};
    yoke::mpi::Checkpoint checkpoint{cluster, folder.path};
    checkpoint.add("first", slabs[0]).add("second", slabs[1]);
    const auto with_value = [&](double value, const std::function<void()>& work) {
        for (const Slab& slab : slabs) fill_slab(cluster, slab, value);
        cluster.wait();
        return seconds_on_all(work);
    };
    return best_of(runs, [&] {
        const double saving = with_value(1, [&] { checkpoint.save(); });
        const double restoring = with_value(2, [&] { check(checkpoint.restore()); });
        for (const Slab& slab : slabs) check_slab(cluster, slab, 1);
        return way == Way::save ? saving : restoring;
    });
}

/// One `write` and `fsync`, or one `read`, on each rank.
double plain_file_seconds(std::size_t count, std::size_t runs, Way way) {
    const Folder folder;
    const std::string path = folder.path / std::to_string(world_rank());
    std::vector<double> slab(count / 2, 1);
    const std::size_t bytes = slab.size() * sizeof(double);
    return best_of(runs, [&] {
        const int file = open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC, 0600);
        const double saving = seconds_on_all(
            [&] { check(std::cmp_equal(pwrite(file, slab.data(), bytes, 0), bytes) && fsync(file) == 0); });
        const double restoring =
            seconds_on_all([&] { check(std::cmp_equal(pread(file, slab.data(), bytes, 0), bytes)); });
        close(file);
        return way == Way::save ? saving : restoring;
    });
}

} // namespace

void add_bulk_data(Jobs& jobs, std::size_t bytes) {
    const std::size_t count = bytes / sizeof(double);
    const std::size_t runs = jobs.suite().runs();
    const double gigabytes = static_cast<double>(bytes) / 1e9;
    const std::vector job{jobs.launcher(2, 1)};
    const auto add = [&](const char* name, auto with_yoke, auto plain, auto... way) {
        const Row row{name, fmt::format("{} MiB on two ranks", bytes >> 20), gigabytes_per_second};
        jobs.add(row, {"Yoke", job}, [=] { return gigabytes / with_yoke(count, runs, way...); });
        jobs.add(row, reference("Plain calls", job), [=] { return gigabytes / plain(count, runs, way...); });
    };
    add("to the other rank", transfer_seconds, plain_transfer_seconds);
    add("saving a checkpoint", checkpoint_seconds, plain_file_seconds, Way::save);
    add("restoring it from the page cache", checkpoint_seconds, plain_file_seconds, Way::restore);
}

} // namespace bench
