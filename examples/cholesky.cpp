// Factors a symmetric positive definite matrix on every core and GPU, timed from host memory to host memory.

#include "cholesky_problem.hpp"
#include "support/options.hpp"
#include "support/report.hpp"

#include <yoke/linalg.hpp>
#include <yoke/yoke.hpp>

namespace {

/// Three tiles a side use every kernel, which has the vendors' libraries load them.
template <class T>
void warm_up(yoke::Runtime& rt, std::size_t n, std::size_t tile) {
    example::CholeskyProblem<T> problem{rt, std::min(n, 3 * tile), tile};
    problem.fill();
    yoke::linalg::cholesky(rt, problem.tiles());
    rt.wait();
}

template <class T>
bool factor(const example::Options& options) {
    const example::Stopwatch startup;
    yoke::Runtime rt;
    const std::size_t n = options.size;
    const std::size_t tile =
        options.tile > 0 ? std::min(options.tile, std::max<std::size_t>(n, 1)) : yoke::linalg::tile_size(rt, n);
    example::require_memory(example::CholeskyProblem<T>::bytes(n, tile));
    warm_up<T>(rt, n, tile);

    example::Report report{.name = "cholesky",
                           .tile = tile,
                           .flops = std::pow(static_cast<double>(n), 3) / 3,
                           .startup_seconds = startup.seconds()};
    example::CholeskyProblem<T> problem{rt, n, tile};
    report.tolerance = problem.tolerance();
    while (report.runs.size() < options.repeat && report.ok()) {
        problem.fill();
        report.runs.push_back(example::timed(rt, [&] { yoke::linalg::cholesky(rt, problem.tiles()); }));
        report.residual = problem.residual();
    }
    report.print(options);
    return report.ok();
}

bool run(const example::Options& options) {
    return options.precision == "double" ? factor<double>(options) : factor<float>(options);
}

} // namespace

int main(int argc, char** argv) {
    return example::run({"Tiled Cholesky factorization of a random matrix", {.size = 4096}, run}, argc, argv);
}
