#pragma once

#include <complex>
#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace example {

/// The options that every example has. The initial values are the defaults.
struct Options {
    std::size_t size = 0;
    std::size_t tile = 0; ///< 0 leaves it to be chosen for the machine.
    std::size_t repeat = 1;
    std::string precision = "double";
    bool json = false;
};

/// An option of one program. What `value` holds at first is the default, and a `bool` is a flag.
struct Option {
    std::string name;
    std::variant<bool*, std::size_t*, double*, std::string*> value;
    std::string help;
    std::vector<std::string> choices{}; ///< If it is empty, any value will do.
};

inline const std::vector<std::string> real_types{"float", "double"};
inline const std::vector<std::string> number_types{"float", "double", "complex-float", "complex-double"};

struct Program {
    std::string description;
    Options defaults;
    /// Returns whether the result checks.
    std::function<bool(const Options&)> run;
    std::vector<std::string> precisions = real_types; ///< What `--precision` may be.
    std::vector<Option> options{};
};

/// Parses the command line and runs the program. Returns the exit status: 0 if the result checks, 1 if it does not or
/// an error is thrown, and 2 for bad options.
int run(const Program& program, int argc, const char* const* argv);

/// @name Calling `body(T{})` with the element type that `--precision` names
/// @{
bool with_real_type(const Options& options, const auto& body) {
    return options.precision == "float" ? body(float{}) : body(double{});
}
bool with_number_type(const Options& options, const auto& body) {
    if (options.precision == "complex-float") return body(std::complex<float>{});
    if (options.precision == "complex-double") return body(std::complex<double>{});
    return with_real_type(options, body);
}
/// @}

} // namespace example
