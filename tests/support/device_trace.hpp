#pragma once

#include "support/folder.hpp"
#include "support/helpers.hpp"
#include "support/trace_file.hpp"

namespace yoke::test {

/// Traces data on its way from the host through a chain of `kernel`, which updates ints on a device, and back. Checks
/// that the device's times fit between the host's, and returns the kernels.
std::vector<TraceEvent> expect_one_clock(Config config, const auto& kernel, std::size_t kernels) {
    const TemporaryFolder folder;
    config.trace = folder.path() / "run.json";
    {
        Runtime rt{config};
        const auto xs = rt.vector<int>(1000, {Placement::Policy::pinned});
        rt.submit(fill, 0, write(xs), Name{"first"}, on_host);
        for (std::size_t count = 0; count < kernels; ++count) rt.submit(kernel, 1, read_write(xs), on_device(rt));
        rt.submit(add_to_all, 1, read_write(xs), Name{"last"}, on_host);
    }
    const TraceFile trace{config.trace};
    const std::vector<TraceEvent> tasks = trace.all("task");
    std::vector<TraceEvent> steps = tasks;
    steps.insert(steps.begin() + 1, trace.all("copy").at(0));
    steps.insert(steps.end() - 1, trace.all("copy").at(1));
    EXPECT_EQ(steps.size(), kernels + 4);
    for (std::size_t index = 1; index < steps.size(); ++index) {
        EXPECT_GE(steps[index].start + 0.002, steps[index - 1].end) << steps[index].name << " at " << index;
        EXPECT_GT(steps[index].end, steps[index].start) << steps[index].name << " at " << index;
    }
    return {tasks.begin() + 1, tasks.end() - 1};
}

} // namespace yoke::test
