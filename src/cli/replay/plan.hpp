#pragma once

#include "analysis/schedule.hpp"

namespace yoke::cli {

/// What it takes to submit one rank's graph again. Operands give most of its order, as they did the first time. The
/// rest came from partitions, reductions, futures and tags, and is given by tokens.
struct ReplayPlan {
    enum class Wait : std::uint8_t { no, for_tasks, for_tasks_and_data };

    struct Step {
        Index node;
        Wait wait = Wait::no; ///< What the program did before it submitted this one.
    };

    ReplayPlan(const Trace& trace, const Schedule& schedule, Index rank);

    std::vector<Step> steps;
    std::vector<Index> last_follower; ///< By node, the last that needs its token, or `none`.
    std::vector<Index> last_user;     ///< By handle.
    std::vector<bool> has_contents;   ///< By handle, whether it starts with some on the host.
};

/// Scratch space and a reduction's copies belong to a worker, and joins only give order.
inline bool is_replayed(const Trace::Node& node, Trace::Operand operand) {
    return node.role != Trace::Role::join && operand.mode != Mode::reduce && operand.mode != Mode::scratch;
}

/// Whether the operands alone put `node` behind `earlier`.
bool is_implied(const Trace& trace, Index earlier, Index node);

} // namespace yoke::cli
