#include "analysis/breakdown.hpp"

#include <algorithm>

namespace yoke::cli {
namespace {

/// A longer gap is more than it takes to wake a worker or to launch a kernel.
constexpr Time longest_dispatch = 200e3;
/// A longer gap between two submissions is the program's own work.
constexpr Time longest_submission = 20e3;

/// Something that held a step up, and until when.
struct Holdup {
    enum class Type : std::uint8_t { nothing, node, copy, program };

    Time until = -1;
    Type type = Type::nothing;
    Index index = none; ///< Of the node or the copy, or the program's rank.
    Time Breakdown::Tasks::*waiter = &Breakdown::Tasks::for_successor;

    /// Of two that end together, the first counts.
    void consider(const Holdup& other) {
        if (other.until > until) *this = other;
    }
};

/// What happened on one rank, in order.
struct History {
    std::vector<Holdup> ends;
    std::vector<Time> submits;
    std::vector<Time> submitting; ///< Until each of `submits`, the sum of the brief gaps between them.
    Intervals full_window;

    [[nodiscard]] std::vector<Holdup>::const_iterator first_end_after(Time time) const {
        return std::ranges::upper_bound(ends, time, {}, &Holdup::until);
    }
    [[nodiscard]] Time submitting_until(Time time) const {
        const auto next = static_cast<std::size_t>(std::ranges::upper_bound(submits, time) - submits.begin());
        return next > 0 ? submitting[next - 1] : 0;
    }
};

std::vector<History> histories_of(const Trace& trace) {
    std::vector<History> ranks(trace.ranks.size());
    for (Index index = 0; index < trace.nodes.size(); ++index) {
        const Trace::Node& node = trace.nodes[index];
        ranks[node.rank].submits.push_back(node.submit);
        if (is_work(node)) ranks[node.rank].ends.push_back({node.span.end, Holdup::Type::node, index});
    }
    for (Index index = 0; index < trace.copies.size(); ++index) {
        const Trace::Copy& copy = trace.copies[index];
        ranks[trace.memories[copy.to].rank].ends.push_back({copy.span.end, Holdup::Type::copy, index});
    }
    for (Index index = 0; index < ranks.size(); ++index) {
        History& rank = ranks[index];
        rank.full_window = Intervals{trace.ranks[index].window_waits};
        std::ranges::stable_sort(rank.ends, {}, &Holdup::until);
        std::ranges::sort(rank.submits);
        Time sum = 0;
        for (std::size_t next = 0; next < rank.submits.size(); ++next) {
            const Time gap = next > 0 ? rank.submits[next] - rank.submits[next - 1] : 0;
            rank.submitting.push_back(sum += gap <= longest_submission ? gap : 0);
        }
    }
    return ranks;
}

class Trail {
public:
    Trail(const Trace& trace, const Schedule& schedule, Breakdown& parts)
        : trace_{trace}, schedule_{schedule}, parts_{parts}, ranks_{histories_of(trace)}, now_{schedule.run.end},
          receivers_(trace.nodes.size(), none), passed_(trace.nodes.size() + trace.copies.size()) {
        for (const Trace::Message& message : trace.messages) {
            Index& last = receivers_[message.send];
            if (last == none || schedule.nodes[message.receive].ready > schedule.nodes[last].ready)
                last = message.receive;
        }
    }

    void follow() {
        Holdup step;
        for (Index rank = 0; rank < ranks_.size(); ++rank) step.consider(last_end(rank));
        step.waiter = &Breakdown::Tasks::for_program;
        while (step.type != Holdup::Type::nothing && now_ > schedule_.run.start) {
            step = step.type == Holdup::Type::program ? pass_program(step.index)
                   : step.type == Holdup::Type::copy  ? pass_copy(step.index)
                                                      : pass_node(step);
        }
        parts_.program += now_ - schedule_.run.start; // a rank that began later than the first
    }

private:
    /// Goes back to `time`, and returns how far that was.
    Time back_to(Time time) {
        const Time from = std::exchange(now_, std::clamp(time, schedule_.run.start, now_));
        return from - now_;
    }

    /// Goes back to `time`, and returns how much of the way a rank's program did not spend in submitting.
    Time back_over_submitting(Index rank, Time time) {
        const Time submitting = ranks_[rank].submitting_until(now_) - ranks_[rank].submitting_until(time);
        const Time way = back_to(time);
        const Time overhead = std::clamp(submitting, 0.0, way);
        parts_.overhead += overhead;
        return way - overhead;
    }

    /// Workers leave the core to a program that submits at full speed, so tasks may start only once it has stopped.
    Holdup cross_gap_to(const Holdup& holdup, Index rank) {
        if (holdup.type == Holdup::Type::nothing) return holdup;
        const Time gap = back_over_submitting(rank, holdup.until);
        (gap <= longest_dispatch ? parts_.overhead : parts_.delay) += gap;
        return holdup;
    }

    /// Nothing is passed twice, so the trail ends even where things that take no time seem to wait for each other.
    std::vector<bool>::reference passed(Holdup::Type type, Index index) {
        return passed_[type == Holdup::Type::copy ? trace_.nodes.size() + index : index];
    }

    Holdup held_by(Holdup::Type type, Index index, Time Breakdown::Tasks::*waiter = &Breakdown::Tasks::for_successor) {
        if (index == none || passed(type, index)) return {};
        const Span span = type == Holdup::Type::copy ? trace_.copies[index].span : trace_.nodes[index].span;
        return {std::min(span.end, now_), type, index, waiter};
    }

    Holdup last_end(Index rank) {
        const auto next = ranks_[rank].first_end_after(now_);
        if (next == ranks_[rank].ends.begin()) return {};
        return held_by((next - 1)->type, (next - 1)->index);
    }

    /// What kept a node from being ready.
    Holdup readiness(Index node) {
        const Schedule::Node& facts = schedule_.nodes[node];
        Holdup holdup = held_by(Holdup::Type::node, facts.predecessor);
        holdup.consider(held_by(Holdup::Type::node, facts.rival, &Breakdown::Tasks::for_rival));
        holdup.consider(held_by(Holdup::Type::copy, facts.input));
        holdup.consider({std::min(trace_.nodes[node].submit, now_), Holdup::Type::program, trace_.nodes[node].rank});
        return holdup;
    }

    Holdup pass_node(const Holdup& step) {
        passed(step.type, step.index) = true;
        const Trace::Node& node = trace_.nodes[step.index];
        if (is_message(node)) return pass_message(step.index);
        (node.role == Trace::Role::task ? parts_.tasks.*step.waiter : parts_.program) += back_to(node.span.start);
        Holdup holdup = readiness(step.index);
        holdup.consider(
            held_by(Holdup::Type::node, schedule_.nodes[step.index].previous, &Breakdown::Tasks::for_worker));
        return cross_gap_to(holdup, node.rank);
    }

    /// A message moves once both of its sides are ready.
    Holdup pass_message(Index node) {
        Holdup holdup = readiness(node);
        for (const Trace::Message& message : trace_.messages_to(node)) holdup.consider(readiness(message.send));
        if (const Index receiver = receivers_[node]; receiver != none && schedule_.nodes[receiver].ready < now_)
            holdup.consider(readiness(receiver));
        parts_.messages += back_to(holdup.until);
        return holdup;
    }

    /// The trace does not say what a copy waited for, so this takes the last thing to end before it.
    Holdup pass_copy(Index index) {
        passed(Holdup::Type::copy, index) = true;
        const Trace::Copy& copy = trace_.copies[index];
        parts_.copies += back_to(copy.span.start);
        if (const Holdup queue = ahead_on_link(index); queue.type != Holdup::Type::nothing) {
            parts_.copies += back_to(queue.until);
            return queue;
        }
        const Index rank = trace_.memories[copy.to].rank;
        const Index user = schedule_.copies[index].user;
        Holdup holdup = last_end(rank);
        if (user != none && trace_.nodes[user].submit <= now_)
            holdup.consider({trace_.nodes[user].submit, Holdup::Type::program, rank});
        return holdup.type == Holdup::Type::nothing ? Holdup{now_, Holdup::Type::program, rank}
                                                    : cross_gap_to(holdup, rank);
    }

    /// The copy before this one on its link, if the link had next to no rest between them.
    Holdup ahead_on_link(Index index) {
        constexpr Index most_between = 1024;
        const Trace::Copy& copy = trace_.copies[index];
        for (Index other = index; other-- > index - std::min(index, most_between);) {
            const Trace::Copy& ahead = trace_.copies[other];
            if (ahead.from != copy.from || ahead.to != copy.to) continue;
            if (copy.span.start - ahead.span.end > copy.span.length() / 8) break;
            return held_by(Holdup::Type::copy, other);
        }
        return {};
    }

    Holdup pass_program(Index rank) {
        const History& history = ranks_[rank];
        const Span* wait = schedule_.waits[rank].last_before(now_);
        if (wait && wait->end > now_) return submitting_task(rank, *wait);

        const Time resumed = wait ? wait->end : history.submits.empty() ? now_ : history.submits.front();
        const Holdup slowest = slowest_rank(rank, wait ? wait->end : 0);
        parts_.program += back_over_submitting(rank, slowest.type != Holdup::Type::nothing ? slowest.until : resumed);
        if (slowest.type != Holdup::Type::nothing) return slowest;
        if (!wait) return {};

        Holdup holdup = last_end(rank);
        holdup.waiter = history.full_window.length_within(*wait) > 0 ? &Breakdown::Tasks::for_window
                                                                     : &Breakdown::Tasks::for_program;
        holdup.consider({wait->start, Holdup::Type::program, rank});
        return cross_gap_to(holdup, rank);
    }

    /// A trace shows a rank's wait for its own tasks, and not the wait for the other ranks that follows it. So one that
    /// submits nothing after `resumed` until another's wait has ended is taken to have waited for that.
    [[nodiscard]] Holdup slowest_rank(Index rank, Time resumed) const {
        const std::vector<Time>& submits = ranks_[rank].submits;
        const auto next = std::ranges::lower_bound(submits, resumed);
        const Time silent_until = next == submits.end() ? now_ : std::min(*next, now_);
        Holdup slowest;
        for (Index other = 0; other < ranks_.size(); ++other) {
            const Span* wait = schedule_.waits[other].last_before(silent_until);
            if (wait && wait->end > resumed && wait->end <= silent_until)
                slowest.consider({wait->end, Holdup::Type::program, other});
        }
        return slowest;
    }

    /// What was submitted while the program waited came from a task that was running, or else from another thread.
    Holdup submitting_task(Index rank, Span wait) {
        constexpr std::ptrdiff_t most_running = 1024;
        const History& history = ranks_[rank];
        const auto first = history.first_end_after(now_);
        for (auto end = first; end != history.ends.end() && end - first < most_running; ++end) {
            if (end->type != Holdup::Type::node || passed(end->type, end->index)) continue;
            const Trace::Node& node = trace_.nodes[end->index];
            if (node.role == Trace::Role::task && node.span.start <= now_) return held_by(end->type, end->index);
        }
        parts_.program += back_to(wait.start);
        return {now_, Holdup::Type::program, rank};
    }

    const Trace& trace_;
    const Schedule& schedule_;
    Breakdown& parts_;
    std::vector<History> ranks_;
    Time now_;
    std::vector<Index> receivers_; ///< For each send, the receive that was ready last.
    std::vector<bool> passed_;     ///< Nodes, then copies.
};

} // namespace

Breakdown::Breakdown(const Trace& trace, const Schedule& schedule) {
    Trail{trace, schedule, *this}.follow();
}

} // namespace yoke::cli
