#pragma once

// What the scan example says about DPUs. The keys are those of the SCAN-RSS benchmark of PrIM.

#include "support/report.hpp"

#include <yoke/linalg/dpu_shape.h>
#include <yoke/upmem.hpp>

#include <cmath>

namespace example {

/// Allocating, loading and freeing are given as the mean of each time, and the rest as the mean of each repetition.
inline void add_dpu_details(Report& report, const Options& options, double cpu_seconds) {
    const yoke::upmem::Usage usage = yoke::upmem::backend()->usage();
    if (usage.dpus == 0) return;
    report.details.insert(report.details.end(), {{"n_dpus", usage.dpus},
                                                 {"n_ranks", usage.ranks},
                                                 {"n_tasklets", std::uint64_t{yoke_linalg_dpu_tasklets}},
                                                 {"e_type", options.precision},
                                                 {"block_size_B", std::uint64_t{yoke_linalg_dpu_block_bytes}},
                                                 {"dpu_times", std::string{usage.emulated ? "emulated" : "hardware"}}});
    const auto add = [&](const std::string& phase, double seconds, std::uint64_t count) {
        const double microseconds = count > 0 ? 1e6 * seconds / static_cast<double>(count) : 0;
        report.details.push_back({"latency_" + phase + "_us", std::round(microseconds * 10) / 10});
    };
    const std::size_t repetitions = report.runs.size();
    add("alloc", usage.alloc.seconds, usage.alloc.count);
    add("load", usage.load.seconds, usage.load.count);
    add("cpu", cpu_seconds, repetitions);
    add("write", usage.write.seconds, repetitions);
    add("kernel", usage.kernel.seconds, repetitions);
    add("sync", usage.sync.seconds, repetitions);
    add("read", usage.read.seconds, repetitions);
    add("free", usage.free.seconds, usage.free.count);
}

} // namespace example
