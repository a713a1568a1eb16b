// The cost of a task that does next to nothing, from the first submission to the last completion.

#include "peers.hpp"
#include "yoke_graph.hpp"

using namespace bench;

namespace {
double task_cost(const yoke::Config& config, const Shape& shape, Load load) {
    Cells cells(shape.cells());
    yoke::Runtime rt{config};
    const Scalars handles = borrow_each(rt, cells);
    const double cost = load.cost([&] {
        submit_shape(rt, shape, load.tasks, handles, increment_task, relax_task);
        rt.wait();
    });
    shape.verify(cells, load);
    return cost;
}

double replay_cost(const yoke::Config& config, const Shape& shape, Load load) {
    Cells cells(shape.cells());
    yoke::Runtime rt{config};
    const Scalars handles = borrow_each(rt, cells);
    const double cost =
        load.cost(replayer(rt, [&] { submit_shape(rt, shape, load.tasks, handles, increment_task, relax_task); }));
    shape.verify(cells, load);
    return cost;
}
} // namespace

int main(int argc, char** argv) {
    std::size_t tasks = 200'000;
    std::size_t slow_tasks = 50'000;
    std::size_t recorded_tasks = 10'000;
    std::size_t width = 64;
    Suite suite{"Cost per task on CPUs"};
    suite.option("--tasks", tasks, "Tasks for Yoke and Taskflow");
    suite.option("--slow-tasks", slow_tasks, "Tasks for StarPU and OpenMP");
    suite.option("--recorded-tasks", recorded_tasks, "Tasks in a graph that is built once");
    suite.option("--width", width, "Cells in a row of the stencil; the wide shape has twice as many");
    suite.parse(argc, argv);

    const Load load{tasks, suite.repetitions()};
    [[maybe_unused]] const Load slow_load{slow_tasks, suite.repetitions()};
    for (const Shape& shape : {Shape::chain(), Shape::wide(2 * width), Shape::stencil(width)}) {
        const Row row{shape.name};
        suite.add(row, {"Yoke"}, [&, shape] { return task_cost(suite.cpu_config(), shape, load); });
        if constexpr (starpu::installed) {
            suite.add(row, starpu::contender(suite.cores()), [=] { return starpu::task_cost(shape, slow_load); });
        }
        if constexpr (openmp::installed) {
            suite.add(row, openmp::contender(suite.cores()), [=] { return openmp::task_cost(shape, slow_load); });
        }
        if constexpr (taskflow::installed) {
            suite.add(row, taskflow::contender(suite.cores()), [=] { return taskflow::task_cost(shape, load); });
        }

        const Row replayed{shape.name + ", replayed"};
        const Load stretch{recorded_tasks, 10 * suite.repetitions()};
        suite.add(replayed, {"Yoke"}, [&, shape, stretch] { return replay_cost(suite.cpu_config(), shape, stretch); });
        if constexpr (taskflow::installed) {
            suite.add(replayed, taskflow::contender(suite.cores()),
                      [=] { return taskflow::prebuilt_cost(shape, stretch); });
        }
    }
    return suite.run();
}
