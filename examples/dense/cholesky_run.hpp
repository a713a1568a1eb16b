#pragma once

#include "measure.hpp"
#include "problem.hpp"

namespace example {

/// Times the factorization of a random matrix, solves a system with it, prints the report, and returns whether both
/// results check.
template <Number T>
bool factor(const char* name, const yoke::Config& config, const Options& options,
            yoke::linalg::Triangle triangle = yoke::linalg::Triangle::lower) {
    const Stopwatch startup;
    yoke::Runtime rt{config};
    const std::size_t tile = choose_tile(rt, options.tile, options.size, yoke::linalg::Routine::cholesky);
    require_memory(bytes_in_tiles({options.size, options.size}, tile, sizeof(T), true));

    const auto once = [&](std::size_t n, Report& report) {
        const HostTiles<T> a{rt, {n, n, Formula::Shape::positive_definite}, tile, triangle};
        a.fill();
        report.runs.push_back(timed(rt, [&] { yoke::linalg::cholesky(rt, a.tiles(), triangle); }));

        const HostTiles<T> b{rt, {.rows = n, .cols = 1, .seed = 1}, tile};
        b.fill();
        yoke::linalg::cholesky_solve(rt, a.tiles(), b.tiles(), triangle);
        report.residual = worse(Problems<T>::cholesky_residual(rt, a.formula(), a.tiles(), triangle),
                                Problems<T>::solve_residual(rt, a.formula(), b.formula(), b.tiles()));
    };
    return measure(options, startup,
                   {.name = name,
                    .tile = tile,
                    .work = Problems<T>::operations_per_term * std::pow(static_cast<double>(options.size), 3) / 6,
                    .tolerance = Problems<T>::tolerance(options.size)},
                   once);
}

} // namespace example
