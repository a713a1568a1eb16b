#include "bench.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <ctime>
#include <numeric>
#include <thread>

namespace bench {
namespace {

using yoke::MatrixView;
using yoke::mpi::Cluster;

double percent_of_a_core(const std::function<void()>& work) {
    const std::clock_t start = std::clock();
    const example::Stopwatch stopwatch;
    work();
    return 100 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / stopwatch.seconds();
}

double heap_megabytes() {
    const auto heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

double plain_ping_pong(std::size_t rounds) {
    const int rank = world_rank();
    return seconds_on_all([&] {
        for (std::size_t turn = 0, count = 0; turn < 2 * rounds && rank < 2; ++turn) {
            if (std::cmp_equal(turn % 2, rank)) {
                MPI_Send(&count, sizeof count, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
            } else {
                MPI_Recv(&count, sizeof count, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            }
        }
    });
}

/// Each task reads what the other rank's last one wrote. Submitting them is timed too.
double task_ping_pong(std::size_t rounds) {
    Cluster cluster{MPI_COMM_WORLD, {}, on_cpus()};
    const std::array counts{cluster.scalar<std::size_t>(0), cluster.scalar<std::size_t>(1)};
    cluster.submit([](std::size_t& count) { count = 0; }, write(counts[0]));
    cluster.wait();
    const double seconds = seconds_on_all([&] {
        for (std::size_t turn = 0; turn < 2 * rounds; ++turn) {
            cluster.submit([](const std::size_t& theirs, std::size_t& ours) { ours = theirs + 1; },
                           read(counts[turn % 2]), write(counts[1 - turn % 2]));
        }
        cluster.wait();
    });
    if (*cluster.acquire(read(counts[0])) != 2 * rounds) throw std::runtime_error{"the count is wrong"};
    return seconds;
}

} // namespace

void measure_crossing(std::size_t rounds) {
    const auto microseconds = [rounds](double (*ping_pong)(std::size_t)) {
        return std::min({ping_pong(rounds), ping_pong(rounds), ping_pong(rounds)}) * 1e6 /
               static_cast<double>(2 * rounds);
    };
    print_row("one crossing", "plain MPI", microseconds(plain_ping_pong), "us");
    print_row("one crossing", "Yoke", microseconds(task_ping_pong), "us");
}

/// Named tasks on three tiles. The first rank compares the calls and the second sends them, so each is timed.
void measure_skipping(std::size_t tasks) {
    constexpr std::size_t inputs = 64;
    constexpr std::size_t outputs = 4096;
    constexpr std::size_t tiles = inputs + outputs;
    const yoke::Codelet update{"update", yoke::on_cpu([](auto /*a*/, auto /*b*/, MatrixView<double> c) { ++c(0, 0); })};
    Cluster cluster{MPI_COMM_WORLD, {}, on_cpus()};
    for (const int skipper : {0, 1}) {
        const auto a = cluster.tiled_matrix<double>(tiles, 1, 1, yoke::mpi::BlockCyclic{1, 2, true, 0, 1 - skipper});
        for (std::size_t i = 0; i < tiles; ++i)
            cluster.submit([](MatrixView<double> tile) { tile(0, 0) = 0; }, write(a(i, 0)));
        cluster.wait();
        const example::Stopwatch stopwatch;
        for (std::size_t task = 0; task < tasks; ++task) {
            cluster.submit(update, read(a(task % inputs, 0)), read(a(task / inputs % inputs, 0)),
                           read_write(a(inputs + task % outputs, 0)), yoke::Flops{2});
        }
        const double seconds = cluster.rank() == skipper ? stopwatch.seconds() : 0;
        cluster.wait();
        print_row(skipper == 0 ? "skipping a task, and comparing it" : "skipping a task, and sending its digest",
                  "Yoke", reduced(seconds, MPI_MAX) * 1e9 / static_cast<double>(tasks), "ns");
    }
}

void measure_idling(double seconds) {
    const auto sleep = [seconds] { std::this_thread::sleep_for(std::chrono::duration<double>{seconds}); };
    Cluster cluster{MPI_COMM_WORLD, {}, on_cpus()};
    cluster.wait();
    print_row("with nothing to do", "Yoke", reduced(percent_of_a_core(sleep), MPI_MAX), "% of a core");
    const auto slow = cluster.scalar<int>(0);
    const double waiting = percent_of_a_core([&] {
        cluster.submit([&](int& value) { sleep(), value = 0; }, write(slow));
        std::ignore = cluster.acquire(read(slow));
    });
    print_row("waiting for another rank's task", "Yoke", reduced(waiting, MPI_MAX), "% of a core");
}

/// The tiles are single numbers, so the time and the memory are all overhead. A mapping keeps it from pruning.
void measure_playing(std::size_t tiles, bool is_pruned) {
    constexpr int side = 32;
    constexpr int rank = 20 * side + 7; // it has no diagonal tile, which the zeros that it receives would make singular
    if (world_rank() == 0) {
        const double before = heap_megabytes();
        Cluster cluster{MPI_COMM_SELF, {.play = {{rank, side * side}}}, on_cpus()};
        const auto cyclic = [](std::size_t i, std::size_t j) { return static_cast<int>(i % side * side + j % side); };
        const auto a = is_pruned ? cluster.tiled_matrix<double>(tiles, tiles, 1)
                                 : cluster.tiled_matrix<double>(tiles, tiles, 1, cyclic);
        for (std::size_t j = 0; j < tiles; ++j) {
            for (std::size_t i = j; i < tiles; ++i) {
                cluster.submit([](MatrixView<double> tile) { tile(0, 0) = 1; }, write(a(i, j)));
            }
        }
        cluster.wait();
        const example::Stopwatch stopwatch;
        yoke::mpi::cholesky(cluster, a);
        const double megabytes = heap_megabytes() - before; // the runtime's pools do not shrink
        cluster.wait();
        const double seconds = stopwatch.seconds();
        const auto tasks = cluster.runtime().statistics().tasks;
        const std::string name =
            fmt::format("one rank of 1024, {0} x {0} tiles, {1}", tiles, is_pruned ? "pruned" : "unpruned");
        print_row(name, "Yoke", seconds * 1e3, "ms");
        print_row("", "", megabytes, "MB");
        print_row("", "", static_cast<double>(std::reduce(tasks.begin(), tasks.end())), "tasks of its own");
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

} // namespace bench
