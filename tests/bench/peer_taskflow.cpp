#include "peers.hpp"

#include <fmt/format.h>
#include <taskflow/taskflow.hpp>

#include <cstdlib>

namespace bench::taskflow {

Contender contender(std::size_t cores) {
    // The second setting leaves a core to the thread that submits.
    return {"Taskflow",
            {fmt::format("BENCH_WORKERS={}", cores), fmt::format("BENCH_WORKERS={}", std::max(cores - 1, 1UL))}};
}

/// Taskflow infers no dependencies, so it is given the fewest edges that order each shape.
double task_cost(const Shape& shape, Load load) {
    const char* workers = std::getenv("BENCH_WORKERS");
    check(workers != nullptr, "BENCH_WORKERS is not set");
    tf::Executor executor{std::stoul(workers)};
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

} // namespace bench::taskflow
