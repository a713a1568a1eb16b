#pragma once

// What the program can be asked to do. Each command prints its result, and throws if it cannot be carried out.

#include <optional>
#include <string>
#include <vector>

namespace yoke::cli {

struct ReportOptions {
    std::string trace;
    std::string output; ///< If it is empty, the page goes beside the trace.
};
void report(const ReportOptions& options);

void info();

struct ModelsOptions {
    std::string hardware; ///< Only the models with this in their name.
    bool clears = false;
};
void models(const ModelsOptions& options);

struct SimulateOptions {
    std::string trace;
    std::string machine; ///< If it is empty, the traced one.
    std::vector<std::string> policies{"all"};
    bool keeps_times = false;
    std::optional<unsigned> rank;
    std::string output; ///< For a trace of the replay.
};
void simulate(const SimulateOptions& options);

} // namespace yoke::cli
