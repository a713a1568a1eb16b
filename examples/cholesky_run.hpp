#pragma once

#include "cholesky_problem.hpp"
#include "support/options.hpp"
#include "support/report.hpp"

#include <yoke/linalg/dense.hpp>

namespace example {

/// Three tiles a side use every kernel, which has the vendors' libraries load them.
template <class T>
void warm_up(yoke::Runtime& rt, std::size_t n, std::size_t tile) {
    CholeskyProblem<T> problem{rt, std::min(n, 3 * tile), tile};
    problem.fill();
    yoke::linalg::cholesky(rt, problem.tiles());
    rt.wait();
}

template <class T>
bool factor_as(const char* name, const yoke::Config& config, const Options& options) {
    const Stopwatch startup;
    yoke::Runtime rt{config};
    const std::size_t n = options.size;
    const std::size_t tile =
        options.tile > 0 ? std::min(options.tile, std::max<std::size_t>(n, 1)) : yoke::linalg::tile_size(rt, n);
    require_memory(CholeskyProblem<T>::bytes(n, tile));
    warm_up<T>(rt, n, tile);

    Report report{.name = name,
                  .tile = tile,
                  .work = std::pow(static_cast<double>(n), 3) / 3,
                  .startup_seconds = startup.seconds()};
    CholeskyProblem<T> problem{rt, n, tile};
    report.tolerance = problem.tolerance();
    while (report.runs.size() < options.repeat && report.ok()) {
        problem.fill();
        report.runs.push_back(timed(rt, [&] { yoke::linalg::cholesky(rt, problem.tiles()); }));
        report.residual = problem.residual();
    }
    report.print(options);
    return report.ok();
}

/// Times the factorization of a random matrix, prints the report, and returns whether the result checks.
inline bool factor(const char* name, const yoke::Config& config, const Options& options) {
    return (options.precision == "double" ? factor_as<double> : factor_as<float>)(name, config, options);
}

} // namespace example
