#include "suite.hpp"

#include "report.hpp"

#include <yoke/runtime.hpp>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/os.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <regex>
#include <tuple>

namespace bench {
namespace {

struct Measurement {
    Row row;
    std::string contender;
    std::string setting;
    std::function<double()> measure;
    std::optional<double> best{};
};

/// Places in the list of measurements.
using Indices = std::vector<std::size_t>;

enum class Order { process_each, this_process, interleaved };

std::string shell_quoted(const std::string& word) {
    return "'" + std::regex_replace(word, std::regex{"'"}, R"('\'')") + "'";
}

/// What `command` prints, and whether it succeeds.
std::pair<std::string, bool> output_of(const std::string& command) {
    std::FILE* pipe = popen((command + " 2>&1").c_str(), "r");
    check(pipe != nullptr, "cannot start a process");
    std::string output;
    for (std::array<char, 256> line{}; std::fgets(line.data(), line.size(), pipe);) output += line.data();
    return {output, pclose(pipe) == 0};
}

/// What a child process prints before a measurement's value.
std::string value_prefix(std::size_t index) {
    return fmt::format("measured {}: ", index);
}

std::optional<double> value_of(const Measurement& measurement) try {
    return measurement.measure();
} catch (const std::exception& error) {
    fmt::print(stderr, "{}, {}: {}\n", measurement.row.name, measurement.contender, error.what());
    return std::nullopt;
}

void keep_best(std::optional<double>& best, std::optional<double> value, const Unit& unit) {
    if (value && (!best || (*value > *best) == unit.is_rate)) best = value;
}

/// Each row with each contender's best.
std::vector<ReportLine> lines_of(std::span<const Measurement> measurements) {
    std::vector<ReportLine> lines;
    for (const Measurement& measurement : measurements) {
        if (lines.empty() || lines.back().row.name != measurement.row.name) lines.push_back({measurement.row});
        auto& outcomes = lines.back().outcomes;
        auto outcome = std::ranges::find(outcomes, measurement.contender, &Outcome::contender);
        if (outcome == outcomes.end()) outcome = outcomes.insert(outcome, {measurement.contender});
        keep_best(outcome->value, measurement.best, measurement.row.unit);
    }
    return lines;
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
    std::string markdown_path;
    std::string svg_path;
    Order order = Order::process_each;
    Indices only;        ///< In a child process, the measurements to make.
    std::string command; ///< What starts this program again with the same options.
    std::vector<Measurement> measurements;
    bool failed = false;

    void record(std::size_t index, std::optional<double> value) {
        Measurement& measurement = measurements[index];
        keep_best(measurement.best, value, measurement.row.unit);
        failed = failed || !value;
        if (verbose || !value) {
            fmt::print(stderr, "  {}, {} [{}]: {}\n", measurement.row.name, measurement.contender, measurement.setting,
                       value ? fmt::format("{:.4g}", *value) : "failed or timed out");
        }
    }

    /// They must have one setting. The child's output is shown only if it fails.
    void measure_in_child(const Indices& indices) {
        const auto [output, succeeded] = output_of(
            fmt::format("{} timeout --foreground {} {} --cores {} --measurement {}",
                        measurements[indices.front()].setting, timeout, command, cores, fmt::join(indices, " ")));
        if (!succeeded) fmt::print(stderr, "{}", output);
        failed = failed || !succeeded;
        for (const std::size_t index : indices) {
            const std::string prefix = value_prefix(index);
            const std::size_t position = output.rfind(prefix);
            std::optional<double> value;
            if (position != std::string::npos) value = std::stod(output.substr(position + prefix.size()));
            record(index, value);
        }
    }

    void measure_for_parent() {
        for (const std::size_t index : only) {
            const auto value = value_of(measurements.at(index));
            failed = failed || !value;
            if (value) fmt::print("{}{}\n", value_prefix(index), *value);
            std::fflush(stdout);
        }
    }

    void measure_row_by_row() {
        for (std::size_t index = 0; index < measurements.size(); ++index) {
            if (order == Order::this_process) {
                record(index, value_of(measurements[index]));
            } else {
                measure_in_child({index});
            }
            const bool ends_row =
                index + 1 == measurements.size() || measurements[index + 1].row.name != measurements[index].row.name;
            if (!ends_row) continue;
            const auto lines = lines_of(std::span{measurements}.first(index + 1));
            fmt::print("{}", as_text(lines.back(), lines));
            std::fflush(stdout);
        }
        write_files(repetitions);
    }

    [[nodiscard]] bool is_worth_repeating(const Measurement& measurement) const {
        constexpr double noise = 1.5;
        if (!measurement.best || measurement.row.is_measured_once) return false;
        return std::ranges::none_of(measurements, [&](const Measurement& other) {
            if (other.row.name != measurement.row.name || other.contender != measurement.contender) return false;
            return measurement.row.unit.is_rate ? other.best > *measurement.best * noise
                                                : other.best && *other.best * noise < *measurement.best;
        });
    }

    void measure_interleaved() {
        for (std::size_t repetition = 0; repetition < repetitions; ++repetition) {
            std::map<std::tuple<bool, std::string, std::string>, Indices> processes;
            for (std::size_t index = 0; index < measurements.size(); ++index) {
                const Measurement& measurement = measurements[index];
                if (repetition > 0 && !is_worth_repeating(measurement)) continue;
                processes[{measurement.row.is_measured_once, measurement.contender, measurement.setting}].push_back(
                    index);
            }
            for (const auto& process : processes) measure_in_child(process.second);
            write_files(repetition + 1); // a long run may be cut short
        }
        const auto lines = lines_of(measurements);
        for (const ReportLine& line : lines) fmt::print("{}", as_text(line, lines));
    }

    void write_files(std::size_t repetitions_done) const {
        const auto title = fmt::format("{}: {} cores, best of {}", app.get_description(), cores, repetitions_done);
        const auto lines = lines_of(measurements);
        if (!markdown_path.empty()) fmt::output_file(markdown_path).print("{}", as_markdown(title, lines));
        if (!svg_path.empty()) fmt::output_file(svg_path).print("{}", as_svg(title, lines));
    }

    void measure() {
        if (!only.empty()) return measure_for_parent();
        write_files(0); // a bad path is refused before the work
        fmt::print("{} cores, best of {}. In brackets: how many times better the first column is.\n", cores,
                   repetitions);
        if (order == Order::interleaved) return measure_interleaved();
        measure_row_by_row();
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
    option("--timeout", state_->timeout, "Seconds after which a measuring process fails");
    app.add_flag("--verbose", state_->verbose, "Print the value for each setting that is tried");
    app.add_option("--markdown", state_->markdown_path, "Write the results to this file as tables");
    app.add_option("--svg", state_->svg_path, "Write the results to this file as a plot");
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
        state_->measure();
        return state_->failed ? 1 : 0;
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}

int Suite::run_in_this_process() {
    state_->order = Order::this_process;
    return run();
}

int Suite::run_interleaved() {
    state_->order = Order::interleaved;
    return run();
}

} // namespace bench
