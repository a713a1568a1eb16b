#include "analysis/schedule.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

namespace yoke::cli {
namespace {

/// Of two nodes or copies, either of which may be `none`, the one that ends later.
Index later(const auto& items, Index a, Index b) {
    return a == none || (b != none && items[b].span.end > items[a].span.end) ? b : a;
}

Span extent(const Trace& trace) {
    Span run{std::numeric_limits<Time>::max(), 0};
    const auto include = [&](Time start, Time end) { run = {std::min(run.start, start), std::max(run.end, end)}; };
    for (const Trace::Node& node : trace.nodes) {
        if (is_work(node)) include(node.submit, node.span.end);
    }
    for (const Trace::Copy& copy : trace.copies) include(copy.span.start, copy.span.end);
    return run.length() >= 0 ? run : Span{};
}

/// Something that happened at a place, for finding the last such thing before a moment.
struct Mark {
    Index place;
    Index handle;
    Time time;
    Index item;

    auto operator<=>(const Mark&) const = default;
};

class Marks {
public:
    explicit Marks(std::vector<Mark> marks) : marks_{std::move(marks)} { std::ranges::sort(marks_); }

    /// The last that sorts before `mark` and has its place and handle, or null.
    [[nodiscard]] const Mark* before(const Mark& mark) const {
        const auto next = std::ranges::lower_bound(marks_, mark);
        if (next == marks_.begin()) return nullptr;
        const Mark& last = *(next - 1);
        return last.place == mark.place && last.handle == mark.handle ? &last : nullptr;
    }

private:
    std::vector<Mark> marks_;
};

void seat_tasks(const Trace& trace, Schedule& schedule) {
    for (Index index = 0; index < trace.nodes.size(); ++index) {
        const Trace::Node& node = trace.nodes[index];
        if (node.worker != none) schedule.workers[node.worker].stints.push_back({node.span, index, node.worker});
    }
    for (const Trace::Stint& stint : trace.team_stints) schedule.workers[stint.worker].stints.push_back(stint);

    for (Schedule::Worker& worker : schedule.workers) {
        std::ranges::sort(worker.stints, {}, [](const Trace::Stint& stint) {
            return std::tuple{stint.span.start, stint.span.end, stint.node};
        });
        std::vector<Span> spans;
        Index last = none;
        for (const Trace::Stint& stint : worker.stints) {
            Index& previous = schedule.nodes[stint.node].previous;
            previous = later(trace.nodes, previous, last);
            last = later(trace.nodes, last, stint.node);
            spans.push_back(stint.span);
        }
        worker.busy = Intervals{std::move(spans)};
    }
}

void find_times_alone(const Trace& trace, Schedule& schedule) {
    const auto likeness = [&](Index node) {
        double bytes = 0;
        for (const Trace::Operand& operand : trace.operands[node]) bytes += trace.handles[operand.handle].bytes;
        return std::tuple{trace.nodes[node].name, trace.nodes[node].flops, trace.nodes[node].stands_for, bytes};
    };
    for (Index node = 0; node < trace.nodes.size(); ++node)
        schedule.nodes[node].alone = trace.nodes[node].role == Trace::Role::task ? trace.nodes[node].span.length() : 0;

    for (const Schedule::Worker& worker : schedule.workers) {
        const auto& stints = worker.stints;
        std::vector<Index> stretched;
        Time busy_until = 0;
        for (auto stint = stints.begin(); stint != stints.end(); ++stint) {
            const bool meets_next = stint + 1 != stints.end() && (stint + 1)->span.start < stint->span.end;
            if (meets_next || stint->span.start < busy_until) stretched.push_back(stint->node);
            busy_until = std::max(busy_until, stint->span.end);
        }
        if (stretched.empty()) continue;
        std::map<decltype(likeness(0)), Time> shortest;
        for (const Trace::Stint& stint : stints) {
            if (trace.nodes[stint.node].outcome != Trace::Outcome::done) continue;
            Time& least = shortest.try_emplace(likeness(stint.node), stint.span.length()).first->second;
            least = std::min(least, stint.span.length());
        }
        for (const Index node : stretched) {
            if (const auto like = shortest.find(likeness(node)); like != shortest.end())
                schedule.nodes[node].alone = std::min(schedule.nodes[node].alone, like->second);
        }
    }
}

void find_rivals(const Trace& trace, Schedule& schedule) {
    std::vector<Mark> turns;
    for (Index node = 0; node < trace.nodes.size(); ++node) {
        for (const auto [handle, mode] : trace.operands[node]) {
            if (mode == Mode::commute) turns.push_back({0, handle, trace.nodes[node].span.start, node});
        }
    }
    const Marks marks{turns};
    for (const Mark& turn : turns) {
        Index& rival = schedule.nodes[turn.item].rival;
        if (const Mark* earlier = marks.before(turn)) rival = later(trace.nodes, rival, earlier->item);
    }
}

/// The parts of a handle share its host memory, so there a copy of any of them may be what a task needs.
Index copied_as(const Trace& trace, Index memory, Index handle) {
    return handle != none && trace.is_host(memory) ? trace.handles[handle].root : handle;
}

/// Copies by target and handle. One that any task at a memory may have waited for has no handle.
Marks mark_copies(const Trace& trace) {
    std::vector<Mark> marks;
    for (Index index = 0; index < trace.copies.size(); ++index) {
        const Trace::Copy& copy = trace.copies[index];
        marks.push_back({copy.to, copied_as(trace, copy.to, copy.handle), copy.span.start, index});
        const bool may_make_room = !trace.memories[copy.from].evictions.empty();
        if (may_make_room) marks.push_back({copy.from, none, copy.span.start, index});
    }
    return Marks{std::move(marks)};
}

void find_inputs(const Trace& trace, const Marks& arrivals, Schedule& schedule) {
    for (Index index = 0; index < trace.nodes.size(); ++index) {
        const Trace::Node& node = trace.nodes[index];
        if (node.role == Trace::Role::join) continue;
        const Index memory = node.worker != none ? trace.workers[node.worker].memory : trace.ranks[node.rank].host;
        Index& input = schedule.nodes[index].input;
        for (const Trace::Operand& operand : trace.operands[index]) {
            const Mark* mark = arrivals.before({memory, copied_as(trace, memory, operand.handle), node.span.start, 0});
            if (!mark) continue;
            input = later(trace.copies, input, mark->item);
            Index& user = schedule.copies[mark->item].user;
            user = std::min(user, index);
        }
        const Mark* other = arrivals.before({memory, none, node.span.start, 0});
        if (other && trace.copies[other->item].span.end <= node.span.start)
            input = later(trace.copies, input, other->item);
    }
}

void find_reloads(const Trace& trace, const Marks& arrivals, Schedule& schedule) {
    std::vector<Mark> marks;
    for (Index memory = 0; memory < trace.memories.size(); ++memory) {
        for (const auto& eviction : trace.memories[memory].evictions) {
            if (eviction.handle != none) marks.push_back({memory, eviction.handle, eviction.time, 0});
        }
    }
    const Marks evictions{std::move(marks)};
    for (Index index = 0; index < trace.copies.size(); ++index) {
        const Trace::Copy& copy = trace.copies[index];
        const Mark* eviction = evictions.before({copy.to, copy.handle, copy.span.start, none});
        const Mark* earlier = arrivals.before({copy.to, copy.handle, copy.span.start, index});
        schedule.copies[index].is_reload = eviction && (!earlier || earlier->time < eviction->time);
    }
}

} // namespace

Schedule::Schedule(const Trace& trace)
    : run{extent(trace)}, nodes(trace.nodes.size()), copies(trace.copies.size()), workers(trace.workers.size()) {
    for (const Trace::Rank& rank : trace.ranks) waits.emplace_back(rank.waits);
    seat_tasks(trace, *this);
    find_times_alone(trace, *this);
    find_rivals(trace, *this);
    const Marks arrivals = mark_copies(trace);
    find_inputs(trace, arrivals, *this);
    find_reloads(trace, arrivals, *this);

    for (Index index = 0; index < nodes.size(); ++index) {
        Node& node = nodes[index];
        for (const Index other : trace.after[index]) node.predecessor = later(trace.nodes, node.predecessor, other);
        const Index last = later(trace.nodes, node.predecessor, node.rival);
        const Trace::Node& traced = trace.nodes[index];
        node.ready = std::clamp(last == none ? 0 : trace.nodes[last].span.end, traced.submit, traced.span.start);
    }
}

} // namespace yoke::cli
