#pragma once

#include "analysis/schedule.hpp"

#include <array>

namespace yoke::cli {

/// Why workers ran nothing. Each idle moment has the first cause that applies.
struct Idle {
    enum Cause : std::uint8_t {
        // Of a worker whose next task is ready:
        copies,  ///< The task's data is on its way.
        runtime, ///< Nothing that the trace shows holds the task up.
        // Of the rank:
        placement,    ///< Ready tasks are queued for other workers.
        messages,     ///< A task lacks only a message.
        dependencies, ///< Tasks wait for others.
        last_tasks,   ///< No task waits, and the program is blocked or has no more.
        program,      ///< No task waits, and the program has yet to submit the next.
    };
    static constexpr std::size_t causes = program + 1;

    struct Stretch {
        Span span;
        Cause cause;
    };

    struct Worker {
        std::array<Time, causes> totals{};
        std::vector<Stretch> own; ///< Those with a cause of its own, in order.
    };

    Idle(const Trace& trace, const Schedule& schedule);

    std::vector<Worker> workers;
    /// By rank and cause, when that cause applies to any idle worker without one of its own. Kept once for all of them,
    /// since a machine may have thousands of workers that are idle through a million changes.
    std::vector<std::array<Intervals, causes>> ranks;
};

} // namespace yoke::cli
