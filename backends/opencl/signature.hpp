#pragma once

#include "bindings.hpp"

namespace yoke::opencl {

/// One argument's worth of a kernel's parameters: a `YOKE_ARRAY` is two of the driver's.
struct Parameter {
    Argument::Form form;
    std::string type; ///< Empty unless it is a scalar type under its own name.
    std::string name;
};

/// Describes the kernels of a program that was built with `-cl-kernel-arg-info`, one to a line. A program that comes
/// from a binary cannot be asked, so the cache keeps this text too.
std::string describe_kernels(cl::Program program);

/// The parameters of one kernel, from that text. Throws `UsageError` if there is no such kernel.
std::vector<Parameter> parameters_of(const std::string& kernel, const std::string& description);

/// Throws `UsageError` unless the arguments suit the parameters.
void check_arguments(const std::string& kernel, std::span<const Parameter> parameters,
                     std::span<const Argument> arguments);

} // namespace yoke::opencl
