#pragma once

#include "bindings.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <variant>

namespace yoke::opencl {

struct BuiltProgram {
    cl::Program program;
    std::string kernels; ///< From `describe_kernels`.
};

/// One device's context, and the programs that have been built in it. Any thread may use it.
class Compiler {
public:
    /// It lasts as long as the process: a context and its programs are slow to make, and libraries such as CLBlast
    /// never let go of one that they have seen. Throws `DeviceError` if the device cannot be started.
    static Compiler& of(const cl::Device& device);

    explicit Compiler(const cl::Device& device);

    /// Builds the program once for each cache directory. Throws `BuildError` each time if it does not compile.
    const BuiltProgram& build(const Program& program, const std::string& cache_directory);

    [[nodiscard]] const cl::Device& device() const { return device_; }
    [[nodiscard]] const cl::Context& context() const { return context_; }

private:
    using Outcome = std::variant<BuiltProgram, std::string /* why not */>;

    [[nodiscard]] Outcome load_or_compile(const Program& program, const std::string& cache_directory) const;
    [[nodiscard]] Outcome compile(const std::string& source, const std::string& options) const;
    [[nodiscard]] std::optional<BuiltProgram> unpack(std::string_view saved, const std::string& options) const;

    cl::Device device_;
    cl::Context context_;
    std::mutex mutex_;
    std::map<std::tuple<const std::string*, const std::string*, std::string>, Outcome> outcomes_;
};

} // namespace yoke::opencl
