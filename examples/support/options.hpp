#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
}

namespace example {

/// The options that every example has. The initial values are the defaults.
struct Options {
    std::size_t size = 0;
    std::size_t tile = 0; ///< 0 leaves it to be chosen for the machine.
    std::size_t repeat = 1;
    std::string precision = "double";
    bool json = false;
};

struct Program {
    std::string description;
    Options defaults;
    /// Returns whether the result checks.
    std::function<bool(const Options&)> run;
    /// Declares the program's own options, if it has any.
    std::function<void(CLI::App&)> add_options;
};

/// Parses the command line and runs the program. Returns the exit status: 0 if the result checks, 1 if it does not or
/// an error is thrown, and 2 for bad options.
int run(const Program& program, int argc, const char* const* argv);

} // namespace example
