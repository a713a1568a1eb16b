#include "peers.hpp"

#include <fmt/format.h>

namespace bench::openmp {
namespace {

void submit_increment(double* cell) {
#pragma omp task depend(inout : cell[0])
    increment(*cell);
}

void submit_relax(double* cell, const double* left, const double* right) {
#pragma omp task depend(inout : cell[0]) depend(in : left[0], right[0])
    relax(*cell, *left, *right);
}

} // namespace

Contender contender(std::size_t cores) {
    const auto threads = fmt::format("OMP_NUM_THREADS={}", cores);
    return {"OpenMP", {threads, threads + " OMP_PROC_BIND=true OMP_WAIT_POLICY=active"}};
}

double task_cost(const Shape& shape, Load load) {
    Cells cells(shape.cells());
    const auto at = [&](std::size_t cell) { return &cells[cell].value; };
    double cost = 0;
#pragma omp parallel
#pragma omp single
    cost = load.cost([&] {
        shape.generate(
            load.tasks, [&](auto cell) { submit_increment(at(cell)); },
            [&](auto cell, auto left, auto right) { submit_relax(at(cell), at(left), at(right)); });
#pragma omp taskwait
    });
    shape.verify(cells, load);
    return cost;
}

} // namespace bench::openmp
