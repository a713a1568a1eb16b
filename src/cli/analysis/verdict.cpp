#include "analysis/verdict.hpp"

#include "text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace yoke::cli {
namespace {

/// A bound explains the time in tasks if it comes to this much of it.
constexpr double close_to_bound = 0.8;
/// Memory is to blame for the copies if this much of what they brought had been evicted.
constexpr double many_reloads = 1.0 / 3;

/// Shortened, so that a sentence stays one.
std::string in_quotes(std::string_view text, std::size_t longest) {
    if (text.size() <= longest) return fmt::format("“{}”", text);
    while ((static_cast<unsigned char>(text[longest]) & 0xc0U) == 0x80) --longest; // not within a character
    return fmt::format("“{}…”", text.substr(0, longest));
}

class Judge {
public:
    explicit Judge(const Analysis& analysis)
        : run_{analysis}, trace_{analysis.trace}, totals_{analysis.totals}, parts_{analysis.breakdown} {}

    [[nodiscard]] Verdict verdict() const {
        if (totals_.codelets.empty() && totals_.links.empty()) return {Limit::nothing, "No task ran.", ""};
        if (run_.duration() == 0) return {Limit::nothing, "The run took no time that could be measured.", ""};
        const Time largest = std::max(
            {parts_.tasks.total(), parts_.copies, parts_.messages, parts_.overhead, parts_.delay, parts_.program});
        if (largest == parts_.tasks.total() && !totals_.codelets.empty()) return tasks();
        if (largest == parts_.copies) return copies();
        if (largest == parts_.messages) return messages();
        if (largest == parts_.overhead) return overhead();
        return largest == parts_.delay ? delay() : program();
    }

private:
    [[nodiscard]] std::string share(Time time) const { return percent_text(time, run_.duration()); }

    [[nodiscard]] Verdict limited_by(Limit limit, std::string_view what, std::string advice) const {
        const bool is_partial = std::ranges::any_of(trace_.ranks, &Trace::Rank::is_full);
        return {limit,
                fmt::format("{} was limited by {}.", is_partial ? "The traced part of the run" : "The run", what),
                std::move(advice)};
    }

    [[nodiscard]] std::string codelet(Index name) const { return in_quotes(trace_.names[name], 60); }

    /// The codelet with the most of whatever `weight` measures.
    [[nodiscard]] std::string heaviest(const auto& weight) const {
        std::map<Index, Time> sums;
        for (const Totals::Codelet& entry : totals_.codelets) sums[entry.name] += weight(entry);
        return codelet(std::ranges::max_element(sums, {}, [](const auto& sum) { return sum.second; })->first);
    }

    /// Such as "the 8 cpu workers were busy for 97% of the time".
    [[nodiscard]] std::string load(const Totals::Kind& kind) const {
        const std::string who = kind.workers.size() == 1
                                    ? trace_.worker_name(kind.workers.front()) + " was"
                                    : fmt::format("the {} {} workers were", kind.workers.size(), kind.name);
        return fmt::format("{} busy for {} of the time", who, share(kind.mean_busy));
    }

    [[nodiscard]] Verdict tasks() const {
        const Breakdown::Tasks& tasks = parts_.tasks;
        const Time close = close_to_bound * tasks.total();
        const Time area = totals_.area_bound();
        // A lone worker is as busy as a chain is long, and it is the chain that more workers would not shorten.
        if (area == 0 || (run_.path.length >= close && run_.path.length >= 0.95 * area)) return dependencies();
        const Time most =
            std::max({tasks.for_successor, tasks.for_worker, tasks.for_rival, tasks.for_program, tasks.for_window});
        if (area >= close) return work();
        if (most == tasks.for_rival) return commuting();
        if (most == tasks.for_program) return waits();
        if (most == tasks.for_window) return window();
        return most == tasks.for_successor && run_.path.length >= most ? dependencies() : imbalance();
    }

    [[nodiscard]] Verdict work() const {
        const std::string name =
            heaviest([](const Totals::Codelet& entry) { return entry.kind == 0 ? entry.alone : 0; });
        std::string advice = fmt::format("Make {} faster, or add workers. No other order of the same tasks on the same "
                                         "kinds of worker could save more than {}.",
                                         name, duration_text(std::max(0.0, run_.duration() - totals_.area_bound())));
        const Totals::Kind& slackest = totals_.kinds.back();
        if (slackest.mean_busy == 0) {
            advice += fmt::format(" No task ran on a {} worker.", slackest.name);
        } else if (slackest.mean_busy < totals_.area_bound() / 2) {
            advice += fmt::format(" Meanwhile {}.", load(slackest));
        }
        return limited_by(Limit::work,
                          fmt::format("the tasks’ own work: {}, chiefly with {}", load(totals_.kinds.front()), name),
                          advice);
    }

    [[nodiscard]] Verdict dependencies() const {
        const CriticalPath& path = run_.path;
        const auto time_of = [&](Index node) { return run_.schedule.nodes[node].alone; };
        const Index longest = std::ranges::max(path.tasks, {}, time_of);
        if (const Trace::Node& task = trace_.nodes[longest]; time_of(longest) >= close_to_bound * path.length) {
            return limited_by(Limit::long_task,
                              fmt::format("one long task: {} took {}, which is {} of the time", codelet(task.name),
                                          duration_text(time_of(longest)), share(time_of(longest))),
                              task.stands_for > 1 ? fmt::format("It is a replay of {}, which the device ran as one.",
                                                                count_text(task.stands_for, "task"))
                                                  : "Split it into smaller tasks, or make it faster.");
        }
        const std::string name = heaviest([](const Totals::Codelet& entry) { return entry.critical; });
        return limited_by(
            Limit::dependencies,
            fmt::format("its dependencies: a chain of {}, each waiting for the one before, takes {} of the time",
                        count_text(static_cast<double>(path.tasks.size()), "task"), share(path.length)),
            fmt::format("More workers cannot shorten the chain. Make {} faster, split its data, or see "
                        "whether a write could be a read or a reduction.",
                        name));
    }

    [[nodiscard]] Verdict commuting() const {
        return limited_by(
            Limit::commuting,
            fmt::format("tasks that commute on the same data: they run one at a time, which takes {} of the time",
                        share(parts_.tasks.for_rival)),
            "With reduce access in place of commute, they can run at once.");
    }

    [[nodiscard]] Verdict waits() const {
        return limited_by(
            Limit::waits,
            fmt::format("waiting for its last tasks: the program or the end of the run waited for them for "
                        "{} of the time, and {}",
                        share(parts_.tasks.for_program), load(totals_.kinds.front())),
            "Submit more before waiting, since Yoke keeps the order anyway; or split the longest tasks.");
    }

    [[nodiscard]] Verdict window() const {
        return limited_by(
            Limit::window,
            fmt::format(
                "its window of pending tasks: the program waited for room to submit more for {} of the time, and {}",
                share(parts_.tasks.for_window), load(totals_.kinds.front())),
            "Raise YOKE_WINDOW, so that Yoke sees the tasks that could run meanwhile.");
    }

    [[nodiscard]] Verdict imbalance() const {
        const auto busy = [&](Index worker) { return run_.schedule.workers[worker].busy.length(); };
        const auto [least, most] = std::ranges::minmax(totals_.kinds.front().workers, {}, busy);
        const std::string figures =
            busy(least) < close_to_bound * busy(most)
                ? fmt::format("{} was busy for {} of the time, and {} for {}", trace_.worker_name(most),
                              share(busy(most)), trace_.worker_name(least), share(busy(least)))
                : fmt::format("tasks queued for some workers while others were idle, and {}",
                              load(totals_.kinds.front()));
        return limited_by(Limit::imbalance, "an uneven spread of work: " + figures,
                          trace_.ranks.size() > 1
                              ? "A task runs on the rank that owns what it writes, so spread the data more evenly."
                              : "Look for tasks that are tied to one worker, and compare policies with yoke simulate.");
    }

    [[nodiscard]] Verdict copies() const {
        const auto link = std::ranges::find(totals_.links, false, &Totals::Link::joins_ranks);
        const Index device = trace_.is_host(link->to) ? link->from : link->to;
        double arrived = 0;
        double reloaded = 0;
        for (const Totals::Link& other : totals_.links) {
            arrived += other.to == device ? other.bytes : 0;
            reloaded += other.to == device ? other.reloaded_bytes : 0;
        }
        if (reloaded > many_reloads * arrived) {
            return limited_by(Limit::memory,
                              fmt::format("the memory of {}, which holds {}: copies take {} of the time, and {} of the "
                                          "data that they brought had been evicted",
                                          trace_.memory_name(device), bytes_text(trace_.memories[device].capacity),
                                          share(parts_.copies), percent_text(reloaded, arrived)),
                              "Give it more memory, or finish with each piece of data before going on to the next.");
        }
        return limited_by(
            Limit::copies,
            fmt::format("copies between memories, which take {} of the time: the busiest link, from {} to "
                        "{}, moved {} in {}",
                        share(parts_.copies), trace_.memory_name(link->from), trace_.memory_name(link->to),
                        bytes_text(link->bytes), duration_text(link->busy)),
            "Do more with the data while it is on the device, and wait for it on the host less often. "
            "Pinned memory is copied faster.");
    }

    [[nodiscard]] Verdict messages() const {
        double bytes = 0;
        for (const Trace::Message& message : trace_.messages) bytes += message.bytes;
        return limited_by(
            Limit::messages,
            fmt::format("messages between ranks, which take {} of the time: {} carried {}", share(parts_.messages),
                        count_text(static_cast<double>(trace_.messages.size()), "message"), bytes_text(bytes)),
            "Keep data that is used together on one rank, or give each rank other tasks to run meanwhile.");
    }

    [[nodiscard]] Verdict overhead() const {
        return limited_by(Limit::overhead,
                          fmt::format("the small size of its tasks: the typical one runs for {}, and submitting and "
                                      "starting them takes {} of the time",
                                      duration_text(totals_.median_task), share(parts_.overhead)),
                          "Give each task more to do, or record a repeated stretch and replay it.");
    }

    [[nodiscard]] Verdict delay() const {
        return limited_by(
            Limit::delay,
            fmt::format("late starts: for {} of the time, the next thing to do was ready and did not begin",
                        share(parts_.delay)),
            "The trace does not show why. A pause, a library's first use and other processes on the same "
            "cores all look like this.");
    }

    [[nodiscard]] Verdict program() const {
        return limited_by(
            Limit::program,
            fmt::format("the program itself: for {} of the time, tasks had to wait for it to submit them or "
                        "to release their data",
                        share(parts_.program)),
            "Move what it does between submissions into tasks, or submit before doing it.");
    }

    const Analysis& run_;
    const Trace& trace_;
    const Totals& totals_;
    const Breakdown& parts_;
};

} // namespace

Verdict judge(const Analysis& analysis) {
    return Judge{analysis}.verdict();
}

std::vector<std::string> caveats(const Trace& trace) {
    std::vector<std::string> notes;
    double lost = 0;
    std::optional<Time> full_at;
    for (const Trace::Rank& rank : trace.ranks) {
        lost += rank.lost_tasks;
        if (rank.is_full) full_at = std::min(rank.end, full_at.value_or(rank.end));
    }
    if (full_at || lost > 0) {
        notes.push_back(fmt::format("The trace is incomplete: its memory was full{}, and it lacks {}.",
                                    full_at ? " after " + duration_text(*full_at) : "", count_text(lost, "task")));
    }
    if (trace.untraced_ranks > 0) {
        notes.push_back(fmt::format("The trace is incomplete: it lacks {} of the {} ranks.", trace.untraced_ranks,
                                    trace.untraced_ranks + trace.ranks.size()));
    }
    const auto count = [&](Trace::Outcome outcome) {
        return static_cast<double>(std::ranges::count_if(trace.nodes, [&](const Trace::Node& node) {
            return node.role == Trace::Role::task && node.outcome == outcome;
        }));
    };
    if (const double failed = count(Trace::Outcome::failed); failed > 0)
        notes.push_back(fmt::format("{} failed, the first with {}.", count_text(failed, "task"),
                                    in_quotes(trace.first_error, 300)));
    if (const double skipped = count(Trace::Outcome::skipped); skipped > 0)
        notes.push_back(fmt::format("{} did not run, after a failure or a cancellation.", count_text(skipped, "task")));
    if (std::ranges::any_of(trace.ranks, &Trace::Rank::is_virtual))
        notes.emplace_back("This is a simulation, so its times are virtual.");
    return notes;
}

} // namespace yoke::cli
