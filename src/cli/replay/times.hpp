#pragma once

#include "analysis/schedule.hpp"

#include <map>
#include <optional>
#include <tuple>

namespace yoke::cli {

/// How long the tasks of a trace took, for a simulation in which a worker runs one at a time.
class TracedTimes {
public:
    TracedTimes(const Trace& trace, const Schedule& schedule);

    /// Seconds on a kind of worker: the task's own if it ran on that kind, or else the mean of like tasks that did.
    [[nodiscard]] std::optional<double> on(Index task, std::string_view kind) const;
    [[nodiscard]] double own(Index task) const;

private:
    struct Mean {
        double sum = 0;
        double count = 0;
    };
    using Key = std::tuple<Index, float, std::string_view>; ///< The codelet, its flops and the simulated kind.

    [[nodiscard]] std::string_view simulated_kind(Index task) const;

    const Trace& trace_;
    const Schedule& schedule_;
    std::vector<double> shares_; ///< By worker, what makes its tasks add up to the time in which it was busy.
    std::map<Key, Mean> means_;
};

} // namespace yoke::cli
