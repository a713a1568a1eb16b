// The command line of the yoke program.

#include "commands/commands.hpp"
#include "text.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace yoke::cli {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

void add_report(CLI::App& app, ReportOptions& options) {
    CLI::App& command = *app.add_subcommand("report", "Say what limited a traced run, and write a page about it");
    command.add_option("trace", options.trace, "The file that YOKE_TRACE named")->required()->type_name("FILE");
    command.add_option("-o,--output", options.output, "The page; by default, the trace's name with .html")
        ->type_name("FILE");
    command.callback([&] { report(options); });
}

void add_simulate(CLI::App& app, SimulateOptions& options) {
    CLI::App& command = *app.add_subcommand("simulate", "Replay a trace in virtual time, and compare policies");
    command.add_option("trace", options.trace, "The file that YOKE_TRACE named")->required()->type_name("FILE");
    command.add_option("--machine", options.machine, "A machine described in JSON; by default, the traced one")
        ->type_name("FILE");
    command.add_option("--sched", options.policies, "Policies, with commas between them; by default, all")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAME");
    command.add_flag("--traced-times", options.keeps_times,
                     "Keep the tasks' traced times, whatever the machine's rates");
    command.add_option("--rank", options.rank, "The rank to replay, if there are several")->type_name("N");
    command.add_option("-o,--output", options.output, "Write a trace of the replay")->type_name("FILE");
    command.callback([&] { simulate(options); });
}

void add_models(CLI::App& app, ModelsOptions& options) {
    CLI::App& command = *app.add_subcommand("models", "Show or clear the cost models that runs have saved");
    command.add_option("hardware", options.hardware, "Only those with this in their name, such as cuda");
    command.add_flag("--clear", options.clears, "Remove them");
    command.callback([&] { models(options); });
}

int complain(int status, const char* problem) {
    std::fflush(stdout);
    std::fprintf(stderr, "yoke: %s%s\n", printable(problem).c_str(), status == usage_status ? "; try --help" : "");
    return status;
}

int run(int argc, char** argv) {
    CLI::App app{"Looks into the runs of programs that use Yoke, and into this machine.", "yoke"};
    app.set_version_flag("--version", "yoke " YOKE_VERSION, "Print the version and exit");
    app.require_subcommand(0, 1);
    ReportOptions report_options;
    SimulateOptions simulate_options;
    ModelsOptions models_options;
    add_report(app, report_options);
    add_simulate(app, simulate_options);
    app.add_subcommand("info", "Show the workers, memory nodes and configuration, and why devices are absent")
        ->callback(info);
    add_models(app, models_options);

    try {
        app.parse(argc, argv);
        if (std::fflush(stdout) != 0) throw std::system_error{errno, std::generic_category(), "cannot print"};
    } catch (const CLI::ParseError& error) {
        return error.get_exit_code() == 0 ? app.exit(error) : complain(usage_status, error.what());
    } catch (const std::bad_alloc&) {
        return complain(failure_status, "there is not enough memory");
    } catch (const std::exception& error) {
        return complain(failure_status, error.what());
    }
    if (!app.get_subcommands().empty()) return 0;
    std::fputs(app.help().c_str(), stderr);
    return usage_status;
}

} // namespace
} // namespace yoke::cli

int main(int argc, char** argv) {
    return yoke::cli::run(argc, argv);
}
