#include "options.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <cstdint>
#include <cstdio>
#include <exception>
#include <limits>

namespace example {
namespace {

/// Checked as a signed number, so that -1 does not wrap around.
CLI::Validator at_least(std::int64_t least) {
    return CLI::Range{least, std::numeric_limits<std::int64_t>::max() - 1}.description("");
}

void declare(CLI::App& app, const Option& option) {
    std::visit(
        [&]<class T>(T* value) {
            if constexpr (std::is_same_v<T, bool>) {
                app.add_flag(option.name, *value, option.help);
            } else {
                CLI::Option* declared = app.add_option(option.name, *value, option.help)->capture_default_str();
                if constexpr (std::is_integral_v<T>) declared->check(at_least(0));
                if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
            }
        },
        option.value);
}

} // namespace

int run(const Program& program, int argc, const char* const* argv) {
    Options options = program.defaults;
    CLI::App app{program.description};
    declare(app, {"--size", &options.size, "The size of the problem"});
    app.add_option("--tile", options.tile, "The size of a tile (default: chosen for the machine)")->check(at_least(1));
    app.add_option("--repeat", options.repeat, "How many runs to time")->check(at_least(1))->capture_default_str();
    declare(app, {"--precision", &options.precision, "The element type", program.precisions});
    declare(app, {"--json", &options.json, "Print one JSON object"});
    for (const Option& option : program.options) declare(app, option);

    try {
        app.parse(argc, argv);
        return program.run(options) ? 0 : 1;
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    } catch (const std::exception& error) {
        fmt::print(stderr, "error: {}\n", error.what());
        return 1;
    }
}

} // namespace example
