#pragma once

#include "analysis/breakdown.hpp"
#include "analysis/idle.hpp"
#include "analysis/totals.hpp"

namespace yoke::cli {

/// All the figures of a report.
struct Analysis {
    explicit Analysis(Trace traced) : trace{std::move(traced)} {}

    Trace trace;
    Schedule schedule{trace};
    Breakdown breakdown{trace, schedule};
    CriticalPath path{trace, schedule};
    Totals totals{trace, schedule, path};
    Idle idle{trace, schedule};

    [[nodiscard]] Time duration() const { return schedule.run.length(); }
};

} // namespace yoke::cli
