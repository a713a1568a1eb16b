#include "analysis/idle.hpp"

#include <algorithm>

namespace yoke::cli {
namespace {

using SpansByCause = std::array<std::vector<Span>, Idle::causes>;

/// By rank and cause, when it would apply if no other came first.
std::vector<SpansByCause> find_causes(const Trace& trace, const Schedule& schedule) {
    std::vector<SpansByCause> ranks(trace.ranks.size());
    std::vector<Time> last_submit(trace.ranks.size(), schedule.run.start);
    // When each node would have ended, if messages took no time and came from nowhere.
    std::vector<Time> local_end(trace.nodes.size());
    for (Index index = 0; index < trace.nodes.size(); ++index) {
        const Trace::Node& node = trace.nodes[index];
        const Schedule::Node& facts = schedule.nodes[index];
        Time local_ready = facts.rival != none ? std::max(node.submit, local_end[facts.rival]) : node.submit;
        for (const Index other : trace.after[index]) local_ready = std::max(local_ready, local_end[other]);
        local_end[index] = is_message(node) || node.role == Trace::Role::join ? local_ready : node.span.end;
        if (node.role != Trace::Role::task) continue;

        SpansByCause& spans = ranks[node.rank];
        if (facts.previous != none)
            spans[Idle::placement].push_back(
                {facts.ready, std::min(trace.nodes[facts.previous].span.end, node.span.start)});
        if (facts.predecessor != none)
            spans[Idle::messages].push_back(
                {local_ready, std::min(trace.nodes[facts.predecessor].span.end, facts.ready)});
        spans[Idle::dependencies].push_back({node.submit, facts.ready});
        last_submit[node.rank] = std::max(last_submit[node.rank], node.submit);
    }
    for (Index rank = 0; rank < ranks.size(); ++rank) {
        ranks[rank][Idle::last_tasks] = trace.ranks[rank].waits;
        ranks[rank][Idle::last_tasks].push_back({last_submit[rank], schedule.run.end});
        ranks[rank][Idle::program].push_back(schedule.run);
    }
    return ranks;
}

std::array<Intervals, Idle::causes> apply_in_order(SpansByCause spans, Span run) {
    std::array<Intervals, Idle::causes> causes;
    Intervals open{{run}};
    for (std::size_t cause = Idle::placement; cause < Idle::causes; ++cause) {
        Intervals rest = open.without(Intervals{std::move(spans.at(cause))});
        causes.at(cause) = open.without(rest);
        open = std::move(rest);
    }
    return causes;
}

Idle::Worker explain_gaps(const Trace& trace, const Schedule& schedule, std::span<const Trace::Stint> stints,
                          const std::array<Intervals, Idle::causes>& of_rank) {
    Idle::Worker worker;
    const auto add_own = [&](Span span, Idle::Cause cause) {
        if (span.length() <= 0) return;
        worker.own.push_back({span, cause});
        worker.totals.at(cause) += span.length();
    };
    const auto add_of_rank = [&](Span span) {
        for (std::size_t cause = Idle::placement; span.length() > 0 && cause < Idle::causes; ++cause)
            worker.totals.at(cause) += of_rank.at(cause).length_within(span);
    };

    Time free = schedule.run.start;
    for (const auto& [span, node, _] : stints) {
        if (span.start > free) {
            const Schedule::Node& facts = schedule.nodes[node];
            const Time ready = std::clamp(facts.ready, free, span.start);
            const Time supplied =
                facts.input == none ? ready : std::clamp(trace.copies[facts.input].span.end, ready, span.start);
            add_of_rank({free, ready});
            add_own({ready, supplied}, Idle::copies);
            add_own({supplied, span.start}, Idle::runtime);
        }
        free = std::max(free, span.end);
    }
    add_of_rank({free, schedule.run.end});
    return worker;
}

} // namespace

Idle::Idle(const Trace& trace, const Schedule& schedule) {
    for (SpansByCause& spans : find_causes(trace, schedule))
        ranks.push_back(apply_in_order(std::move(spans), schedule.run));
    for (Index worker = 0; worker < trace.workers.size(); ++worker)
        workers.push_back(
            explain_gaps(trace, schedule, schedule.workers[worker].stints, ranks[trace.workers[worker].rank]));
}

} // namespace yoke::cli
