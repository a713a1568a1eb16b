#pragma once

#include "replay/plan.hpp"
#include "replay/times.hpp"

namespace yoke {
class Runtime;
}

namespace yoke::cli {

/// One rank of a trace, as a program for `yoke::simulate`.
struct Replay {
    Replay(const Trace& trace, const Schedule& schedule, Index rank, bool keeps_times)
        : trace{trace}, plan{trace, schedule, rank}, times{trace, schedule}, keeps_times{keeps_times} {}

    void run(Runtime& rt) const;

    const Trace& trace;
    ReplayPlan plan;
    TracedTimes times;
    bool keeps_times; ///< Whether tasks with a flop count take their traced time too, and not the machine's.
};

} // namespace yoke::cli
