// What the runtime itself takes: memory, start-up time, and CPU time while idle.

#include "peers.hpp"
#include "usage.hpp"
#include "yoke_graph.hpp"

using namespace bench;

namespace {

double bytes_per_pending_task(yoke::Config config, const Shape& shape, std::size_t tasks) {
    config.window = 2 * tasks + shape.cells();
    Cells cells(shape.cells());
    yoke::Runtime rt{config};
    const Scalars handles = borrow_each(rt, cells);
    std::vector<yoke::Guard<yoke::ScalarLayout<double>, yoke::Mode::read_write>> guards;
    for (const auto& handle : handles) guards.push_back(rt.acquire(yoke::read_write(handle)));
    const double bytes =
        bytes_each(tasks, [&] { submit_shape(rt, shape, tasks, handles, increment_task, relax_task); });
    guards.clear();
    rt.wait();
    shape.verify(cells, {tasks, 1});
    return bytes;
}

/// The most that a scalar, a vector or a matrix takes, with the caller's copy of the handle.
double bytes_per_handle(const yoke::Config& config, std::size_t count) {
    constexpr std::size_t kinds = 3;
    constexpr std::size_t elements = 6;
    std::vector<double> memory(kinds * count * elements);
    yoke::Runtime rt{config};
    std::vector<yoke::Handle> handles; // all stay alive, or one kind would reuse the memory of another
    handles.reserve(kinds * count);
    const auto measure = [&](const auto& borrow) {
        return bytes_each(count, [&] {
            for (std::size_t i = 0; i < count; ++i) handles.push_back(borrow(&memory[handles.size() * elements]));
        });
    };
    return std::max({measure([&](double* at) { return rt.borrow(*at); }), measure([&](double* at) {
                         return rt.borrow(std::span{at, elements});
                     }),
                     measure([&](double* at) {
                         return rt.borrow(yoke::MatrixView<double>{at, 2, 2, 3});
                     })});
}

/// Until the first task has run.
double start_up_seconds(const yoke::Config& config) {
    std::optional<yoke::Runtime> rt;
    return seconds_of([&] {
        rt.emplace(config);
        rt->submit([] {});
        rt->wait();
    });
}

double idle_after_work(const yoke::Config& config) {
    yoke::Runtime rt{config};
    rt.run_on_each_worker([] {});
    return idle_percent();
}

} // namespace

int main(int argc, char** argv) {
    std::size_t count = 200'000;
    Suite suite{"Memory, start-up time and idle CPU use, on CPUs"};
    suite.option("--count", count, "Tasks or handles to average over");
    suite.parse(argc, argv);

    const Shape shape = Shape::stencil(64);
    const Row task{"pending 3-operand task", {"bytes"}};
    const Row handle{"handle", {"bytes"}};
    const Row start_up{"start-up", {"ms"}};
    const Row idle{"idle", {"% core"}};

    suite.add(task, {"Yoke"}, [&] { return bytes_per_pending_task(suite.cpu_config(), shape, count); });
    suite.add(handle, {"Yoke"}, [&] { return bytes_per_handle(suite.cpu_config(), count); });
    // Only the first start in a process is cold, so each repetition gets a process.
    for (std::size_t i = 0; i < suite.repetitions(); ++i) {
        suite.add(start_up, {"Yoke"}, [&] { return 1e3 * start_up_seconds(suite.cpu_config()); });
    }
    suite.add(idle, {"Yoke"}, [&] { return idle_after_work(suite.cpu_config()); });

    if constexpr (starpu::installed) {
        const Contender peer = starpu::untuned(suite.cores());
        suite.add(task, peer, [&] { return starpu::bytes_per_pending_task(shape, count); });
        suite.add(handle, peer, [&] { return starpu::bytes_per_handle(count); });
        for (std::size_t i = 0; i < suite.repetitions(); ++i) {
            suite.add(start_up, peer, [] { return 1e3 * starpu::start_up_seconds(); });
        }
        suite.add(idle, peer, starpu::idle_percent);
    }
    return suite.run();
}
