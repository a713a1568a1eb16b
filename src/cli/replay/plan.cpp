#include "replay/plan.hpp"

#include <algorithm>

namespace yoke::cli {
namespace {

bool share_conflicting_access(const Trace& trace, Index earlier, Index node) {
    // A token does no harm, and costs less than comparing two long lists.
    constexpr std::size_t most_pairs = 4096;
    if (trace.operands[earlier].size() * trace.operands[node].size() > most_pairs) return false;
    for (const Trace::Operand first : trace.operands[earlier]) {
        for (const Trace::Operand second : trace.operands[node]) {
            const bool go_together =
                first.mode == second.mode && (first.mode == Mode::read || first.mode == Mode::commute);
            if (first.handle == second.handle && !go_together && is_replayed(trace.nodes[earlier], first) &&
                is_replayed(trace.nodes[node], second))
                return true;
        }
    }
    return false;
}

/// Marks the steps before which the program had waited for everything.
void find_waits(const Trace& trace, const Schedule& schedule, Index rank, std::span<ReplayPlan::Step> steps) {
    std::vector<Span> downloads;
    for (const Trace::Copy& copy : trace.copies) {
        if (copy.to == trace.ranks[rank].host) downloads.push_back(copy.span);
    }
    const Intervals downloading{std::move(downloads)};
    const Intervals waits = schedule.waits[rank].without(Intervals{trace.ranks[rank].window_waits});

    Time all_ended = 0;
    const Span* passed = nullptr;
    bool follows_guard = false;
    for (ReplayPlan::Step& step : steps) {
        const Trace::Node& node = trace.nodes[step.node];
        const Span* wait = waits.last_before(node.submit);
        if (wait && wait->end <= node.submit && std::exchange(passed, wait) != wait && all_ended <= wait->end) {
            const bool wrote_back = !follows_guard && downloading.length_within(*wait) > 0;
            step.wait = wrote_back ? ReplayPlan::Wait::for_tasks_and_data : ReplayPlan::Wait::for_tasks;
        }
        follows_guard = node.role == Trace::Role::guard;
        all_ended = std::max(all_ended, follows_guard ? node.span.start : node.span.end);
    }
}

} // namespace

bool is_implied(const Trace& trace, Index earlier, Index node) {
    // The nodes before a plain join all use one handle in one way, so the first speaks for them.
    const bool is_plain_join = trace.nodes[earlier].role == Trace::Role::join && !trace.after[earlier].empty() &&
                               trace.names[trace.nodes[earlier].name] == "join";
    return share_conflicting_access(trace, is_plain_join ? trace.after[earlier].front() : earlier, node);
}

ReplayPlan::ReplayPlan(const Trace& trace, const Schedule& schedule, Index rank)
    : last_follower(trace.nodes.size(), none), last_user(trace.handles.size(), none),
      has_contents(trace.handles.size()) {
    for (auto node = static_cast<Index>(trace.nodes.size()); node-- > 0;) {
        const Trace::Node& traced = trace.nodes[node];
        if (traced.rank != rank || (traced.role == Trace::Role::join && last_follower[node] == none)) continue;
        steps.push_back({node});
        for (const Index earlier : trace.after[node]) {
            if (last_follower[earlier] == none && !is_implied(trace, earlier, node)) last_follower[earlier] = node;
        }
        for (const Trace::Operand operand : trace.operands[node]) {
            if (!is_replayed(traced, operand)) continue;
            if (last_user[operand.handle] == none) last_user[operand.handle] = node;
            has_contents[operand.handle] = trace.handles[trace.handles[operand.handle].root].is_borrowed;
        }
        for (const Trace::Operand operand : trace.operands[node]) {
            if (is_replayed(traced, operand) && operand.mode != Mode::write) has_contents[operand.handle] = true;
        }
    }
    std::ranges::reverse(steps);
    find_waits(trace, schedule, rank, steps);
}

} // namespace yoke::cli
