#include "page/summary.hpp"

#include "analysis/verdict.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace yoke::cli {
namespace {

using Json = nlohmann::json;

/// A program may give every task a name of its own, and a job has a link for each pair of ranks.
constexpr std::size_t most_table_rows = 1000;

Json codelet_table(const Totals& totals) {
    Json rows = Json::array();
    for (const Totals::Codelet& codelet : totals.codelets) {
        if (rows.size() == most_table_rows) break;
        rows.push_back({{"name", codelet.name},
                        {"kind", codelet.kind == none ? "inline" : totals.kinds[codelet.kind].name},
                        {"tasks", codelet.tasks},
                        {"flops", codelet.flops},
                        {"time", codelet.time},
                        {"alone", codelet.alone},
                        {"shortest", codelet.shortest},
                        {"longest", codelet.longest},
                        {"critical", codelet.critical}});
    }
    return {{"rows", std::move(rows)}, {"count", totals.codelets.size()}};
}

Json link_table(const Totals& totals) {
    Json rows = Json::array();
    for (const Totals::Link& link : totals.links) {
        if (rows.size() == most_table_rows) break;
        rows.push_back({{"from", link.from},
                        {"to", link.to},
                        {"joinsRanks", link.joins_ranks},
                        {"count", link.passages.size()},
                        {"bytes", link.bytes},
                        {"reloaded", link.reloaded_bytes},
                        {"busy", link.busy}});
    }
    return {{"rows", std::move(rows)}, {"count", totals.links.size()}};
}

Json worker_list(const Analysis& run) {
    Json workers = Json::array();
    for (Index index = 0; index < run.trace.workers.size(); ++index) {
        const Trace::Worker& worker = run.trace.workers[index];
        workers.push_back({{"name", worker.name},
                           {"kind", worker.kind},
                           {"model", worker.model},
                           {"rank", worker.rank},
                           {"isUsed", !run.schedule.workers[index].stints.empty()},
                           {"busy", run.schedule.workers[index].busy.length()},
                           {"idle", run.idle.workers[index].totals}});
    }
    return workers;
}

Json memory_list(const Trace& trace) {
    Json memories = Json::array();
    for (const Trace::Memory& memory : trace.memories) {
        double peak = 0;
        double evicted = 0;
        for (const auto& sample : memory.use) peak = std::max(peak, sample.bytes);
        for (const auto& eviction : memory.evictions) evicted += eviction.bytes;
        memories.push_back({{"name", memory.name},
                            {"rank", memory.rank},
                            {"capacity", memory.capacity},
                            {"peak", peak},
                            {"evictions", memory.evictions.size()},
                            {"evicted", evicted}});
    }
    return memories;
}

Json critical_path(const Analysis& run) {
    const auto& nodes = run.trace.nodes;
    std::vector<Index> longest(std::min<std::size_t>(run.path.tasks.size(), 5));
    std::ranges::partial_sort_copy(run.path.tasks, longest,
                                   [&](Index a, Index b) { return nodes[a].span.length() > nodes[b].span.length(); });
    Json tasks = Json::array();
    for (const Index index : longest) {
        const Trace::Node& node = nodes[index];
        tasks.push_back({{"name", node.name},
                         {"id", node.id},
                         {"worker", node.worker == none ? "inline" : run.trace.worker_name(node.worker)},
                         {"start", node.span.start - run.schedule.run.start},
                         {"length", node.span.length()}});
    }
    return {{"length", run.path.length}, {"count", run.path.tasks.size()}, {"longest", std::move(tasks)}};
}

} // namespace

std::string summary_json(const Analysis& analysis, std::string_view title) {
    const Verdict verdict = judge(analysis);
    const Breakdown& parts = analysis.breakdown;
    std::vector<Index> ranks;
    for (const Trace::Rank& rank : analysis.trace.ranks) ranks.push_back(rank.number);
    Json summary{{"title", title},
                 {"sentence", verdict.sentence},
                 {"advice", verdict.advice},
                 {"caveats", caveats(analysis.trace)},
                 {"duration", analysis.duration()},
                 {"tasks", analysis.totals.tasks},
                 {"medianTask", analysis.totals.median_task},
                 {"scheduler", analysis.trace.ranks.front().scheduler},
                 {"areaBound", analysis.totals.area_bound()},
                 {"breakdown",
                  {{"tasks", parts.tasks.total()},
                   {"copies", parts.copies},
                   {"messages", parts.messages},
                   {"overhead", parts.overhead},
                   {"delay", parts.delay},
                   {"program", parts.program}}},
                 {"ranks", ranks},
                 {"names", analysis.trace.names}};
    summary["path"] = critical_path(analysis);
    summary["workers"] = worker_list(analysis);
    summary["memories"] = memory_list(analysis.trace);
    summary["codelets"] = codelet_table(analysis.totals);
    summary["links"] = link_table(analysis.totals);
    return summary.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace yoke::cli
