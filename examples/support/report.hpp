#pragma once

#include "options.hpp"

#include <yoke/yoke.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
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
/// A long run shows its progress.
Run timed(yoke::Runtime& rt, const std::function<void()>& submit);

/// What a run's speed is given in.
struct Rate {
    const char* key;  ///< In JSON.
    const char* unit; ///< In text: billions of `Report::work` per second.
};
inline constexpr Rate gflops{"gflops", "GFLOP/s"};
inline constexpr Rate gigabytes{"gigabytes_per_second", "GB/s"};

/// A figure or fact that only one example reports.
struct Detail {
    std::string key;
    std::variant<std::uint64_t, double, bool, std::string> value;
};

struct Report {
    std::string name;
    std::size_t tile = 0;
    double work = 0; ///< The operations or bytes of one run.
    Rate rate = gflops;
    double startup_seconds = 0;
    std::vector<Run> runs;
    double residual = 0;
    double tolerance = 0;
    std::vector<Detail> details;

    /// False for a residual that is NaN.
    [[nodiscard]] bool ok() const { return residual <= tolerance; }
    /// Prints the first and the best run, as text or JSON.
    void print(const Options& options) const;
};

} // namespace example
