#include "replay/machine.hpp"

#include "analysis/intervals.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::cli {
namespace {

double within_limits(double rate) {
    return std::clamp(rate, 1.0, 1e18);
}

/// Bytes per second while a device copied from the host, or from its peers; 0 if it never did.
double reached_rate(const Trace& trace, Index device, bool from_host) {
    double bytes = 0;
    std::vector<Span> spans;
    for (const Trace::Copy& copy : trace.copies) {
        if (copy.to != device || trace.is_host(copy.from) != from_host) continue;
        bytes += copy.bytes;
        spans.push_back(copy.span);
    }
    const Time busy = Intervals{std::move(spans)}.length();
    return busy > 0 ? within_limits(bytes / busy * 1e9) : 0;
}

std::string common_fields(const Rates& rates) {
    return fmt::format(R"("flops":{},"memory_rate":{})", within_limits(rates.flops), within_limits(rates.memory_bytes));
}

std::string describe_device(const Trace& trace, const Trace::Worker& worker) {
    // A rate that was reached includes the overhead of each copy.
    const double link = reached_rate(trace, worker.memory, true);
    return fmt::format(
        R"({{"kind":"{}",{},"launch_seconds":{},"memory":{},"link_rate":{},"transfer_seconds":{},"peer_rate":{}}})",
        runs_cpu_code(worker.kind) ? "sim" : "cuda", common_fields(worker.rates), worker.rates.launch_seconds,
        trace.memories[worker.memory].capacity, link > 0 ? link : within_limits(worker.rates.link_bytes),
        link > 0 ? 0 : worker.rates.transfer_seconds, reached_rate(trace, worker.memory, false));
}

} // namespace

std::string describe_machine(const Trace& trace, Index rank) {
    std::size_t cpus = 0;
    Rates cpu_rates;
    std::vector<std::string> devices;
    for (const Trace::Worker& worker : trace.workers) {
        if (worker.rank != rank) continue;
        if (trace.is_host(worker.memory)) {
            ++cpus;
            cpu_rates = worker.rates;
        } else {
            devices.push_back(describe_device(trace, worker));
        }
    }
    return fmt::format(R"({{"cpus":{{"count":{},{}}},"devices":[{}]}})", cpus, common_fields(cpu_rates),
                       fmt::join(devices, ","));
}

} // namespace yoke::cli
