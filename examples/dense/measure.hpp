#pragma once

#include "support/report.hpp"

#include <cmath>

namespace example {

/// Runs `once(n, report)`, which times and checks one problem of order `n`: first with three tiles a side, which has
/// the vendors' libraries load every kernel, and then as often as the options say. Prints the report, and returns
/// whether the result checks.
inline bool measure(const Options& options, const Stopwatch& startup, Report report,
                    const std::function<void(std::size_t n, Report& report)>& once) {
    Report warm_up = report;
    once(std::min(options.size, 3 * report.tile), warm_up);
    report.startup_seconds = startup.seconds();
    while (report.runs.size() < options.repeat && report.ok()) once(options.size, report);
    report.print(options);
    return report.ok();
}

/// NaN, if either is.
inline double worse(double first, double second) {
    return first < second || std::isnan(second) ? second : first;
}

} // namespace example
