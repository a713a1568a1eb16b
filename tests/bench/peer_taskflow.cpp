#include "peers.hpp"

#include <fmt/format.h>
#include <taskflow/taskflow.hpp>

#include <cstdlib>

namespace bench::taskflow {

namespace {
std::size_t workers() {
    const char* count = std::getenv("BENCH_WORKERS");
    check(count != nullptr, "BENCH_WORKERS is not set");
    return std::stoul(count);
}
} // namespace

Contender contender(std::size_t cores) {
    // The second setting leaves a core to the thread that submits.
    return {"Taskflow",
            {fmt::format("BENCH_WORKERS={}", cores), fmt::format("BENCH_WORKERS={}", std::max(cores - 1, 1UL))}};
}

/// Taskflow infers no dependencies, so it is given the fewest edges that order each shape.
double task_cost(const Shape& shape, Load load) {
    tf::Executor executor{workers()};
    Cells cells(shape.cells());
    const auto at = [&](std::size_t cell) { return &cells[cell].value; };
    std::vector<tf::AsyncTask> writers(cells.size(), executor.silent_dependent_async([] {}));

    const double cost = load.cost([&] {
        shape.generate(
            load.tasks,
            [&](auto cell) {
                writers[cell] = executor.silent_dependent_async([c = at(cell)] { increment(*c); }, writers[cell]);
            },
            [&](auto cell, auto left, auto right) {
                // The neighbours' writers are also the last readers of this cell.
                writers[cell] = executor.silent_dependent_async(
                    [c = at(cell), l = at(left), r = at(right)] { relax(*c, *l, *r); }, writers[left], writers[right]);
            });
        executor.wait_for_all();
    });
    shape.verify(cells, load);
    return cost;
}

double prebuilt_cost(const Shape& shape, Load load) {
    tf::Executor executor{workers()};
    Cells cells(shape.cells());
    const auto at = [&](std::size_t cell) { return &cells[cell].value; };
    tf::Taskflow graph;
    std::vector<tf::Task> writers(cells.size());
    const auto add = [&](std::size_t cell, auto body, std::initializer_list<std::size_t> after) {
        tf::Task task = graph.emplace(body);
        for (const std::size_t other : after) {
            if (!writers[other].empty()) task.succeed(writers[other]);
        }
        writers[cell] = task;
    };
    shape.generate(
        load.tasks, [&](std::size_t cell) { add(cell, [c = at(cell)] { increment(*c); }, {cell}); },
        [&](std::size_t cell, std::size_t left, std::size_t right) {
            add(cell, [c = at(cell), l = at(left), r = at(right)] { relax(*c, *l, *r); }, {left, right});
        });
    const double cost = load.cost([&] { executor.run(graph).wait(); });
    shape.verify(cells, load);
    return cost;
}

} // namespace bench::taskflow
