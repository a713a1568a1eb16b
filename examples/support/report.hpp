#pragma once

#include "options.hpp"

#include <yoke/yoke.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace example {

class Stopwatch {
public:
    [[nodiscard]] double seconds() const { return std::chrono::duration<double>{Clock::now() - start_}.count(); }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

struct Run {
    double seconds = 0;
    std::map<std::string, std::uint64_t> tasks_by_backend;
    std::uint64_t transferred_bytes = 0;
};

/// Times from the first task that `submit` submits until the results are in borrowed host memory.
Run timed(yoke::Runtime& rt, const std::function<void()>& submit);

struct Report {
    std::string name;
    std::size_t tile = 0;
    double flops = 0; ///< Of one run.
    double startup_seconds = 0;
    std::vector<Run> runs;
    double residual = 0;
    double tolerance = 0;

    /// False for a residual that is NaN.
    [[nodiscard]] bool ok() const { return residual <= tolerance; }
    /// Prints the first and the best run, as text or JSON.
    void print(const Options& options) const;
};

} // namespace example
