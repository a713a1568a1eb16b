#pragma once

#include <yoke/runtime.hpp>

#include <functional>
#include <string_view>

namespace yoke {

/// What a run in virtual time came to.
struct Simulation {
    double seconds = 0; ///< Virtual time, until the last task and write-back had ended.
    Statistics statistics;
    std::vector<WorkerInfo> workers;
};

/// Runs `program` against the machine that `machine_json` describes, in virtual time and on the calling thread.
/// Dependencies, coherence, eviction and the policy are the real ones; bodies are not called, and nothing is copied.
/// Of `config`, the policy, the window and the device memory limit count. Throws `ConfigError` for a bad description.
YOKE_API Simulation simulate(std::string_view machine_json, const std::function<void(Runtime&)>& program,
                             const Config& config = {});

} // namespace yoke
