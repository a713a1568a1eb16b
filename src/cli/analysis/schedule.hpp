#pragma once

#include "analysis/intervals.hpp"

namespace yoke::cli {

/// What each node of a trace had to wait for.
struct Schedule {
    struct Node {
        Time ready = 0; ///< It was submitted, and `predecessor` and `rival` had ended. At most its start.
        /// A task's length. Kernels that overlap stretch each other, so one of those has that of its shortest like.
        Time alone = 0;
        Index predecessor = none; ///< Of the nodes that it follows, the last to end.
        Index rival = none;       ///< Of the earlier tasks that commute on its data, the last to end.
        Index previous = none;    ///< Of the earlier tasks on its workers, the last to end.
        Index input = none;       ///< Of the copies that it needed, the last to end.
    };

    struct Copy {
        Index user = none;      ///< The first node that needed it.
        bool is_reload = false; ///< Whether it brings back what had been evicted.
    };

    struct Worker {
        std::vector<Trace::Stint> stints; ///< In order of start.
        Intervals busy;
    };

    explicit Schedule(const Trace& trace);

    Span run; ///< From the first submission to the end of the last task, copy or message.
    std::vector<Node> nodes;
    std::vector<Copy> copies;
    std::vector<Worker> workers;
    std::vector<Intervals> waits; ///< By rank, when the program was blocked.
};

/// Joins take no time, and a guard's is the program's.
inline bool is_work(const Trace::Node& node) {
    return node.role != Trace::Role::join && node.role != Trace::Role::guard;
}

inline bool is_message(const Trace::Node& node) {
    return node.role == Trace::Role::send || node.role == Trace::Role::receive;
}

} // namespace yoke::cli
