#include "replay/times.hpp"

#include "replay/machine.hpp"

namespace yoke::cli {

TracedTimes::TracedTimes(const Trace& trace, const Schedule& schedule) : trace_{trace}, schedule_{schedule} {
    for (const Schedule::Worker& worker : schedule.workers) {
        Time sum = 0;
        for (const Trace::Stint& stint : worker.stints) sum += schedule.nodes[stint.node].alone;
        shares_.push_back(sum > 0 ? worker.busy.length() / sum : 1);
    }
    for (Index task = 0; task < trace.nodes.size(); ++task) {
        const Trace::Node& node = trace.nodes[task];
        if (node.worker == none) continue;
        Mean& mean = means_[{node.name, node.flops, simulated_kind(task)}];
        mean = {mean.sum + own(task), mean.count + 1};
    }
}

std::string_view TracedTimes::simulated_kind(Index task) const {
    const std::string_view kind = trace_.workers[trace_.nodes[task].worker].kind;
    return runs_cpu_code(kind) ? kind : "cuda";
}

double TracedTimes::own(Index task) const {
    return schedule_.nodes[task].alone * shares_[trace_.nodes[task].worker] / 1e9;
}

std::optional<double> TracedTimes::on(Index task, std::string_view kind) const {
    if (kind == simulated_kind(task)) return own(task);
    const auto like = means_.find({trace_.nodes[task].name, trace_.nodes[task].flops, kind});
    if (like == means_.end()) return std::nullopt;
    return like->second.sum / like->second.count;
}

} // namespace yoke::cli
