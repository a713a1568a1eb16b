#include "signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace yoke::opencl {
namespace {

using Form = Argument::Form;

constexpr std::string_view array_suffix = "_yoke_buffer";
constexpr std::string_view other_type = "-";

template <cl_kernel_arg_info Info>
auto ask_about(const cl::Kernel& kernel, cl_uint index) {
    cl_int status = CL_SUCCESS;
    auto answer = kernel.getArgInfo<Info>(index, &status);
    check(status, "asking for a kernel's parameters");
    return answer;
}

std::string scalar_type(std::string type) {
    constexpr std::array<std::string_view, 10> scalars{"char", "uchar", "short", "ushort", "int",
                                                       "uint", "long",  "ulong", "float",  "double"};
    if (type.ends_with('*')) type.pop_back();
    return std::ranges::count(scalars, type) > 0 ? type : std::string{other_type};
}

Form form_of(const cl::Kernel& kernel, cl_uint index, bool is_array) {
    const auto space = ask_about<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(kernel, index);
    if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) return Form::value;
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) return Form::local;
    if (!is_array) return Form::buffer;
    const bool is_const = (ask_about<CL_KERNEL_ARG_TYPE_QUALIFIER>(kernel, index) & CL_KERNEL_ARG_TYPE_CONST) != 0;
    return is_const ? Form::const_array : Form::array;
}

std::string in_words(Form form, std::string_view type) {
    switch (form) {
    case Form::value: return fmt::format("a value of type {}", type.empty() ? "..." : type);
    case Form::array: return fmt::format("a YOKE_ARRAY of {}", type.empty() ? "..." : type);
    case Form::const_array: return fmt::format("a YOKE_ARRAY of const {}", type.empty() ? "..." : type);
    case Form::local: return "local memory";
    case Form::buffer: break;
    }
    return "a plain cl_mem";
}

bool accepts(const Parameter& parameter, const Argument& argument) {
    return (parameter.form == argument.form || (parameter.form == Form::const_array && argument.form == Form::array)) &&
           (parameter.type == argument.type || parameter.type.empty() || argument.type.empty());
}

} // namespace

std::string describe_kernels(cl::Program program) {
    std::vector<cl::Kernel> kernels;
    check(program.createKernels(&kernels), "listing a program's kernels");
    std::string text;
    for (const cl::Kernel& kernel : kernels) {
        text += kernel.getInfo<CL_KERNEL_FUNCTION_NAME>();
        for (cl_uint index = 0; index < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++index) {
            const std::string name = ask_about<CL_KERNEL_ARG_NAME>(kernel, index);
            const bool is_array = name.ends_with(array_suffix);
            text += fmt::format(" {} {} {:?}", static_cast<int>(form_of(kernel, index, is_array)),
                                scalar_type(ask_about<CL_KERNEL_ARG_TYPE_NAME>(kernel, index)),
                                name.substr(0, name.size() - (is_array ? array_suffix.size() : 0)));
            if (is_array) ++index; // its offset
        }
        text += '\n';
    }
    return text;
}

std::vector<Parameter> parameters_of(const std::string& kernel, const std::string& description) {
    std::istringstream lines{description};
    std::vector<std::string> names;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words{line};
        words >> names.emplace_back();
        if (names.back() != kernel) continue;
        std::vector<Parameter> parameters;
        int form = 0;
        for (std::string type, name; words >> form >> type >> name;) {
            parameters.push_back({static_cast<Form>(form), type == other_type ? "" : type, name});
        }
        return parameters;
    }
    throw UsageError{fmt::format("the OpenCL program has no kernel '{}'; it has [{}]", kernel, fmt::join(names, ", "))};
}

void check_arguments(const std::string& kernel, std::span<const Parameter> parameters,
                     std::span<const Argument> arguments) {
    for (std::size_t index = 0; index < std::min(parameters.size(), arguments.size()); ++index) {
        const Parameter& parameter = parameters[index];
        const Argument& argument = arguments[index];
        if (accepts(parameter, argument)) continue;
        throw UsageError{fmt::format("the parameter {} of the kernel '{}' is {}, but the argument is {}",
                                     parameter.name, kernel, in_words(parameter.form, parameter.type),
                                     in_words(argument.form, argument.type))};
    }
    if (parameters.size() != arguments.size()) {
        throw UsageError{
            fmt::format("the kernel '{}' takes {} arguments, not {}", kernel, parameters.size(), arguments.size())};
    }
}

} // namespace yoke::opencl
