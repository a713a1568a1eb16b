#pragma once

/// @file
/// Runs measurements and prints them as a table, with one row per case and one column per contender.

#include <yoke/config.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

struct Unit {
    std::string name;
    bool is_rate = false; ///< Whether more is better.
};
inline const Unit microseconds{"us/task"};

struct Row {
    std::string name;
    Unit unit = microseconds;
    std::string baseline{}; ///< An earlier row to give a ratio to.
    std::string section{};  ///< The table or panel that it is part of, in Markdown and in a plot.
    /// For `run_interleaved`: it is not repeated, and shares a process only with other such rows.
    bool is_measured_once = false;
};

struct Contender {
    std::string name;
    /// Lists of environment variables to try, of which the best counts.
    std::vector<std::string> settings{""};
};

/// Each measurement runs in a process of its own, which is this program started again. That keeps two runtimes from
/// ever being alive at once, and reaches libraries that read their settings as they are loaded.
class Suite {
public:
    explicit Suite(const std::string& description);
    ~Suite();

    /// Declares an option that takes positive numbers. Call these before `parse`.
    void option(const std::string& name, std::size_t& value, const std::string& help);
    void option(const std::string& name, std::vector<std::size_t>& values, const std::string& help);
    void parse(int argc, char** argv);

    /// How many cores every contender gets.
    [[nodiscard]] std::size_t cores() const;
    [[nodiscard]] std::size_t repetitions() const;
    /// Yoke's settings from the environment, on `cores()` cores and no device.
    [[nodiscard]] yoke::Config cpu_config() const;

    /// `measure` returns the cell's value, and throws if the result is wrong. If a cell is added twice, the best
    /// counts.
    void add(const Row& row, const Contender& contender, const std::function<double()>& measure);
    /// Returns the program's exit status.
    [[nodiscard]] int run() const;
    /// As `run`, but all in this process, for measurements that share a costly set-up. Settings and the timeout do
    /// not apply.
    [[nodiscard]] int run_in_this_process();
    /// As `run`, for measurements that do not repeat themselves. In each repetition every setting of every contender
    /// gets one process for all its rows, so that a slow spell of the machine does not fall on one contender alone.
    /// A setting that is far behind its contender's best in a row is not repeated there.
    [[nodiscard]] int run_interleaved();

private:
    struct State;
    std::unique_ptr<State> state_;
};

inline void check(bool condition, const char* complaint = "the result is wrong") {
    if (!condition) throw std::runtime_error{complaint};
}

template <class Work>
double seconds_of(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

/// The least that `attempt` returns.
template <class Attempt>
double best_of(std::size_t repetitions, const Attempt& attempt) {
    double best = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < repetitions; ++i) best = std::min(best, attempt());
    return best;
}

/// How much work a measurement does.
struct Load {
    std::size_t tasks;
    std::size_t repetitions;

    /// The best time of `work`, which submits `tasks` tasks and waits for them, in microseconds per task.
    template <class Work>
    [[nodiscard]] double cost(const Work& work) const {
        return best_of(repetitions, [&] { return seconds_of(work); }) * 1e6 / static_cast<double>(tasks);
    }
    [[nodiscard]] std::size_t total() const { return tasks * repetitions; }
};

} // namespace bench
