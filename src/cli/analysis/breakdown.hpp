#pragma once

#include "analysis/schedule.hpp"

namespace yoke::cli {

/// Where the run's time went. From its end, this goes back to whatever each thing waited for last, until it reaches the
/// start; so the parts add up to the run's length, and speeding up anything that is off this trail gains nothing.
struct Breakdown {
    /// Time in tasks, by who waited for them.
    struct Tasks {
        Time for_successor = 0;
        Time for_worker = 0; ///< The next task in its worker's queue.
        Time for_rival = 0;  ///< A task that commutes on the same data.
        Time for_program = 0;
        Time for_window = 0; ///< The program, to submit more.

        [[nodiscard]] Time total() const { return for_successor + for_worker + for_rival + for_program + for_window; }
    };

    Breakdown(const Trace& trace, const Schedule& schedule);

    Tasks tasks;
    Time copies = 0;
    Time messages = 0;
    Time overhead = 0; ///< Brief gaps between submissions, and before things that could start.
    Time delay = 0;    ///< Long gaps before things that could start.
    Time program = 0;  ///< Long gaps between submissions, and guards.
};

} // namespace yoke::cli
