#include "suite.hpp"

#include <yoke/runtime.hpp>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <regex>

namespace bench {
namespace {

struct Measurement {
    Row row;
    std::string contender;
    std::string setting;
    std::function<double()> measure;
};

/// A contender's best value in one row, or nothing if every setting failed.
struct Result {
    std::string contender;
    std::optional<double> value{};
};

std::string shell_quoted(const std::string& word) {
    return "'" + std::regex_replace(word, std::regex{"'"}, R"('\'')") + "'";
}

constexpr std::string_view value_prefix = "measured: ";

/// The value that `command` reports. The rest of its output is shown only if it fails.
std::optional<double> output_of(const std::string& command) {
    std::FILE* pipe = popen((command + " 2>&1").c_str(), "r");
    check(pipe != nullptr, "cannot start a process");
    std::string output;
    for (std::array<char, 256> line{}; std::fgets(line.data(), line.size(), pipe);) output += line.data();
    const std::size_t position = output.rfind(value_prefix);
    if (pclose(pipe) == 0 && position != std::string::npos) {
        return std::stod(output.substr(position + value_prefix.size()));
    }
    fmt::print(stderr, "{}", output);
    return std::nullopt;
}

std::optional<double> value_of(const Measurement& measurement) try {
    return measurement.measure();
} catch (const std::exception& error) {
    fmt::print(stderr, "{}, {}: {}\n", measurement.row.name, measurement.contender, error.what());
    return std::nullopt;
}

void keep_best(std::vector<Result>& results, const Measurement& measurement, std::optional<double> value) {
    auto result = std::ranges::find(results, measurement.contender, &Result::contender);
    if (result == results.end()) result = results.insert(result, {measurement.contender});
    if (value && (!result->value || (*value > *result->value) == measurement.row.unit.is_rate)) result->value = value;
}

/// A ratio above 1 means that the first contender beats the one it stands beside.
void print_row(const Row& row, const std::vector<Result>& results, std::optional<double> baseline) {
    fmt::print("{:<28}{:<9}", row.name, row.unit.name);
    const std::optional<double> first = results.front().value;
    for (const Result& result : results) {
        const auto& [contender, value] = result;
        fmt::print(" | {} {:>7}", contender, value ? fmt::format("{:.{}f}", *value, *value < 10 ? 3 : 1) : "FAILED");
        if (!value || !first) continue;
        if (&result != &results.front()) {
            fmt::print(" ({:.2f}x)", row.unit.is_rate ? *first / *value : *value / *first);
        } else if (baseline) {
            fmt::print(" = {:.2f} x {}", *value / *baseline, row.baseline);
        }
    }
    fmt::print("\n");
    std::fflush(stdout);
}

} // namespace

struct Suite::State {
    explicit State(const std::string& description) : app{description} {}

    CLI::App app;
    std::size_t cores = 0;
    std::size_t repetitions = 3;
    std::size_t timeout = 60;
    std::string filter;
    std::string contenders;
    bool verbose = false;
    bool in_this_process = false;
    std::optional<std::size_t> only; ///< In a child process, the measurement to make.
    std::string command;             ///< What starts this program again with the same options.
    std::vector<Measurement> measurements;

    [[nodiscard]] std::optional<double> measure_in_child(std::size_t index) const {
        const Measurement& measurement = measurements[index];
        const auto value = output_of(fmt::format("{} timeout --foreground {} {} --cores {} --measurement {}",
                                                 measurement.setting, timeout, command, cores, index));
        if (verbose || !value) {
            fmt::print(stderr, "  {}, {} [{}]: {}\n", measurement.row.name, measurement.contender, measurement.setting,
                       value ? fmt::format("{:.4g}", *value) : "failed or timed out");
        }
        return value;
    }

    [[nodiscard]] int print_table() const {
        fmt::print("{} cores, best of {}. In brackets: how many times better the first column is.\n", cores,
                   repetitions);
        std::map<std::string, std::optional<double>> first_column;
        std::vector<Result> results;
        bool failed = false;
        for (std::size_t index = 0; index < measurements.size(); ++index) {
            const Row& row = measurements[index].row;
            const auto value = in_this_process ? value_of(measurements[index]) : measure_in_child(index);
            failed = failed || !value;
            keep_best(results, measurements[index], value);
            if (index + 1 < measurements.size() && measurements[index + 1].row.name == row.name) continue;
            print_row(row, results, first_column[row.baseline]);
            first_column[row.name] = results.front().value;
            results.clear();
        }
        return failed ? 1 : 0;
    }
};

Suite::Suite(const std::string& description) : state_{std::make_unique<State>(description)} {
    // No measurement profits from the cost models of an earlier one.
    setenv("YOKE_CACHE_DIR", "", 1);
    CLI::App& app = state_->app;
    const CLI::Validator regex{[](const std::string& pattern) -> std::string {
                                   try {
                                       static_cast<void>(std::regex{pattern});
                                       return {};
                                   } catch (const std::regex_error& error) {
                                       return error.what();
                                   }
                               },
                               "REGEX"};
    app.add_option("--filter", state_->filter, "Run only the rows that match")->check(regex);
    app.add_option("--contenders", state_->contenders, "Run only the columns that match")->check(regex);
    app.add_option("--cores", state_->cores, "Cores for each contender; by default, as many as Yoke would use")
        ->check(CLI::PositiveNumber)
        ->take_last();
    option("--repetitions", state_->repetitions, "Runs of which the best counts");
    option("--timeout", state_->timeout, "Seconds after which a measurement fails");
    app.add_flag("--verbose", state_->verbose, "Print the value for each setting that is tried");
    app.add_option("--measurement", state_->only)->group("");
}

Suite::~Suite() = default;

void Suite::option(const std::string& name, std::size_t& value, const std::string& help) {
    state_->app.add_option(name, value, help)->check(CLI::PositiveNumber)->capture_default_str();
}

void Suite::option(const std::string& name, std::vector<std::size_t>& values, const std::string& help) {
    state_->app.add_option(name, values, help)->check(CLI::PositiveNumber)->capture_default_str();
}

void Suite::parse(int argc, char** argv) {
    try {
        state_->app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        std::exit(state_->app.exit(error));
    }
    state_->command = shell_quoted(std::filesystem::read_symlink("/proc/self/exe"));
    for (int i = 1; i < argc; ++i) state_->command += " " + shell_quoted(argv[i]);
    if (state_->cores == 0) state_->cores = yoke::Runtime{cpu_config()}.workers().size();
}

std::size_t Suite::cores() const {
    return state_->cores;
}

std::size_t Suite::repetitions() const {
    return state_->repetitions;
}

yoke::Config Suite::cpu_config() const {
    auto config = yoke::Config::from_environment();
    if (cores() > 0) config.cpus = cores();
    config.cuda_devices = 0;
    config.opencl_devices = 0;
    config.dpus = 0;
    config.sim_devices = 0;
    return config;
}

void Suite::add(const Row& row, const Contender& contender, const std::function<double()>& measure) {
    if (!std::regex_search(row.name, std::regex{state_->filter})) return;
    if (!std::regex_search(contender.name, std::regex{state_->contenders})) return;
    // A row's measurements stay together, so that it can be printed as soon as they are done.
    auto& all = state_->measurements;
    const auto in_row = [&](const Measurement& other) { return other.row.name == row.name; };
    for (const auto& setting : contender.settings) {
        const auto row_end = std::find_if_not(std::ranges::find_if(all, in_row), all.end(), in_row);
        all.insert(row_end, {row, contender.name, setting, measure});
    }
}

int Suite::run() const {
    try {
        check(!state_->measurements.empty(), "nothing matches the filters");
        if (!state_->only) return state_->print_table();
        fmt::print("{}{}\n", value_prefix, state_->measurements.at(*state_->only).measure());
        return 0;
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}

int Suite::run_in_this_process() {
    state_->in_this_process = true;
    return run();
}

} // namespace bench
