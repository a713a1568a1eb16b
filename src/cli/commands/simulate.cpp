#include "analysis/verdict.hpp"
#include "commands/commands.hpp"
#include "commands/same_file.hpp"
#include "commands/table.hpp"
#include "replay/machine.hpp"
#include "replay/replay.hpp"
#include "text.hpp"
#include "trace/reader.hpp"

#include <yoke/scheduler.hpp>
#include <yoke/simulation.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace yoke::cli {
namespace {

struct Outcome {
    std::string policy;
    Simulation result;
};

std::vector<std::string> chosen_policies(const std::vector<std::string>& names) {
    std::vector<std::string> policies;
    for (const std::string& name : names) {
        for (const std::string& policy : name == "all" ? policy_names() : std::vector{name}) {
            if (std::ranges::count(policies, policy) == 0) policies.push_back(policy);
        }
    }
    for (const std::string& policy : policies) find_policy(policy); // before the others have taken their time
    return policies;
}

Index chosen_rank(const Trace& trace, std::optional<unsigned> number) {
    if (!number && trace.ranks.size() > 1)
        throw Error{fmt::format("the trace has {} ranks, so choose one with --rank", trace.ranks.size())};
    const auto rank = std::ranges::find(trace.ranks, number.value_or(trace.ranks.front().number), &Trace::Rank::number);
    if (rank == trace.ranks.end()) throw Error{fmt::format("the trace has no rank {}", *number)};
    return static_cast<Index>(rank - trace.ranks.begin());
}

void show_outcomes(std::vector<Outcome> outcomes) {
    std::ranges::stable_sort(outcomes, {}, [](const Outcome& outcome) { return outcome.result.seconds; });
    const double best = outcomes.front().result.seconds;
    Table table{{"Policy", ">Time", ">To the best", ">CPU tasks", ">Device tasks", ">Copied", ">Evictions"}};
    for (const auto& [policy, result] : outcomes) {
        std::uint64_t on_cpus = 0;
        std::uint64_t on_devices = 0;
        for (const WorkerInfo& worker : result.workers)
            (worker.is_device() ? on_devices : on_cpus) += result.statistics.tasks[worker.id];
        table.add({policy, duration_text(result.seconds * 1e9),
                   fmt::format("{:.2f}x", best > 0 ? result.seconds / best : 1), std::to_string(on_cpus),
                   std::to_string(on_devices), bytes_text(static_cast<double>(result.statistics.transferred_bytes)),
                   std::to_string(result.statistics.evictions)});
    }
    table.print();
}

} // namespace

void simulate(const SimulateOptions& options) {
    constexpr std::size_t largest_description = std::size_t{1} << 20;
    const std::vector<std::string> policies = chosen_policies(options.policies);
    if (!options.output.empty() && policies.size() > 1)
        throw Error{"-o keeps the trace of one policy, so name it with --sched"};
    for (const std::string& input : {options.trace, options.machine}) refuse_to_overwrite(input, options.output);

    const bool is_traced_machine = options.machine.empty();
    std::string machine = is_traced_machine ? "" : InputFile{options.machine}.read_text(largest_description);
    const Trace trace = read_trace(options.trace);
    const Index rank = chosen_rank(trace, options.rank);
    const Schedule schedule{trace};
    if (is_traced_machine) machine = describe_machine(trace, rank);
    const Replay replay{trace, schedule, rank, options.keeps_times || is_traced_machine};

    std::vector<Outcome> outcomes;
    for (const std::string& policy : policies) {
        Config config;
        config.scheduler = policy;
        config.trace = options.output;
        config.window = trace.ranks[rank].window;
        outcomes.push_back({policy, yoke::simulate(
                                        machine, [&](Runtime& rt) { replay.run(rt); }, config)});
    }
    for (const std::string& caveat : caveats(trace)) fmt::print("{}\n", printable(caveat));
    fmt::print("The traced run took {} under {}. In virtual time, on {}:\n", duration_text(schedule.run.length()),
               printable(trace.ranks[rank].scheduler),
               is_traced_machine ? "the same machine" : printable(options.machine));
    show_outcomes(std::move(outcomes));
}

} // namespace yoke::cli
