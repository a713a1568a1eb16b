#pragma once

/// @file
/// Implementations for OpenCL devices. Link `yoke::opencl`.

#include <yoke/backend.hpp>
#include <yoke/codelet.hpp>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace yoke {
namespace opencl {

inline constexpr Kind kind{"opencl"};

/// Throws `DeviceError` unless the call succeeded. The message starts with `action`.
YOKE_API void check(cl_int status, std::string_view action = "an OpenCL call");

/// A program does not compile. The message ends with the compiler's log.
class YOKE_API BuildError : public DeviceError {
public:
    using DeviceError::DeviceError;
};

/// OpenCL C source and its build options. Each device builds it when a task first needs it, or loads it from the
/// cache. It belongs to no runtime and is cheap to copy; its text is kept until the process ends.
///
/// A kernel declares an array in Yoke's memory with `YOKE_ARRAY`, and finds its first element with `YOKE_DATA`:
///
///     kernel void scale(float a, YOKE_ARRAY(float, x)) {
///         global float* x = YOKE_DATA(x);
///         x[get_global_id(0)] *= a;
///     }
class Program {
public:
    /// `options` are those of `clBuildProgram`.
    YOKE_API explicit Program(std::string_view source, std::string_view options = "");
    /// Reads the file at once. Throws `UsageError` if it cannot.
    YOKE_API static Program from_file(const std::string& path, std::string_view options = "");

    [[nodiscard]] const std::string& source() const { return source_.text(); }
    [[nodiscard]] const std::string& options() const { return options_.text(); }

private:
    Name source_;
    Name options_;
};

/// A `kernel` function of a program. Making one takes a look-up, so keep it for later tasks.
struct Kernel {
    Kernel(const Program& program, std::string_view name) : program{program}, name{name} {}

    Program program;
    Name name;
};

/// A number of work-items in one to three dimensions.
struct Extent {
    constexpr Extent() = default;
    constexpr Extent(std::size_t x) : sizes{x, 1, 1}, dimensions{1} {}
    constexpr Extent(std::size_t x, std::size_t y) : sizes{x, y, 1}, dimensions{2} {}
    constexpr Extent(std::size_t x, std::size_t y, std::size_t z) : sizes{x, y, z}, dimensions{3} {}

    std::array<std::size_t, 3> sizes{1, 1, 1};
    cl_uint dimensions = 0;
};

/// The work-items of a launch. With a `group`, they are rounded up to whole groups; without, the driver picks one.
struct Grid {
    Extent items;
    Extent group{};
};

/// The argument for a `local` pointer.
struct LocalMemory {
    std::size_t bytes;
};

/// What a device address stands for. The offset may have any alignment.
struct Location {
    cl_mem buffer = nullptr;
    std::size_t offset = 0; ///< In bytes.
};

/// What OpenCL C calls the scalar type `T`; empty for other types.
template <class T>
constexpr std::string_view type_name() {
    constexpr std::array<std::string_view, 8> integers{"char", "uchar", "short", "ushort",
                                                       "int",  "uint",  "long",  "ulong"};
    if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(cl_long)) {
        return integers[2 * std::countr_zero(sizeof(T)) + (std::is_unsigned_v<T> ? 1 : 0)];
    } else if constexpr (std::is_same_v<std::remove_cv_t<T>, float>) {
        return "float";
    } else {
        return std::is_same_v<std::remove_cv_t<T>, double> ? "double" : "";
    }
}

/// One argument of a kernel. It refers to a value, and must not outlive it.
struct Argument {
    enum class Form : std::uint8_t { value, array, const_array, local, buffer };

    template <class T>
        requires(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T> &&
                 !requires(const T& view) { view.data(); })
    Argument(const T& value) : form{Form::value}, type{type_name<T>()}, address{&value}, bytes{sizeof(T)} {}

    /// @name For a `YOKE_ARRAY`: a view, or an address anywhere in one
    /// @{
    template <class T>
    Argument(T* first)
        : form{std::is_const_v<T> ? Form::const_array : Form::array}, type{type_name<T>()}, address{first} {}
    template <class T>
    Argument(DevicePointer<T> view) : Argument{view.data()} {}
    template <class T>
    Argument(DeviceSpan<T> view) : Argument{view.size() > 0 ? view.data() : nullptr} {}
    template <class T>
    Argument(DeviceMatrix<T> view) : Argument{view.rows() > 0 && view.cols() > 0 ? view.data() : nullptr} {}
    /// @}

    Argument(LocalMemory memory) : form{Form::local}, bytes{memory.bytes} {}
    /// A buffer or an image of your own.
    Argument(cl_mem buffer) : form{Form::buffer}, address{buffer} {}

    Form form;
    std::string_view type;
    const void* address = nullptr;
    std::size_t bytes = 0;
};

/// The first argument of an OpenCL implementation. The body puts its work on `queue()` and returns without waiting.
class YOKE_API Context : public Interface {
public:
    /// @name The driver's objects
    /// Yoke owns them. A device has the same context for the whole process, and no other device shares it.
    /// @{
    [[nodiscard]] virtual cl_context context() const = 0;
    [[nodiscard]] virtual cl_device_id device() const = 0;
    [[nodiscard]] virtual cl_command_queue queue() const = 0;
    /// Builds it on first use. Throws `BuildError`.
    [[nodiscard]] virtual cl_program program(const Program& program) = 0;
    /// @}

    /// Where `address`, from a view or from `workspace`, lies. A handle's arrays share a buffer. A null address
    /// gives a null buffer, and any other throws `UsageError`; an empty view has no meaningful address.
    [[nodiscard]] virtual Location locate(const void* address) const = 0;

    /// Puts a kernel on `queue()`, unless the grid is empty. Throws `UsageError` unless the arguments match the
    /// kernel's parameters in number, scalar type and constness.
    template <class... Arguments>
    void launch(const Kernel& kernel, const Grid& grid, const Arguments&... arguments) {
        enqueue(kernel, grid, std::array<Argument, sizeof...(Arguments)>{Argument(arguments)...});
    }
    /// As `launch`, with arguments that are known only at run time.
    virtual void enqueue(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) = 0;

    /// Fails the task if this command, which the body has put on `queue()`, ends badly. Only its own event is sure
    /// to say so. `launch` does this itself. The caller keeps its reference to the event.
    virtual void watch(cl_event command) = 0;

    /// Device memory for this task's work, aligned for any type of OpenCL C. Each call gives other memory.
    [[nodiscard]] virtual void* workspace(std::size_t bytes) = 0;

    /// @name For choosing a grid
    /// @{
    [[nodiscard]] virtual bool is_cpu() const = 0;
    [[nodiscard]] virtual std::size_t compute_units() const = 0;
    [[nodiscard]] virtual std::size_t largest_group(const Kernel& kernel) = 0;
    /// @}
};

/// OpenCL bodies get a `Context` and device views.
struct Target {
    static constexpr Kind kind = opencl::kind;
    static constexpr Space space = Space::device;
    using Context = opencl::Context;
};

/// The backend that the library registers when it is loaded.
YOKE_API std::shared_ptr<Backend> backend();

namespace detail {
YOKE_API bool register_once();
// The call also keeps a linker that drops unused libraries from dropping this one.
inline const bool registered = register_once();
} // namespace detail

} // namespace opencl

/// An implementation for OpenCL devices. `body` takes an `opencl::Context&`, then the task's arguments.
template <class Body>
Implementation<opencl::Target, std::decay_t<Body>> on_opencl(Body&& body) {
    return {std::forward<Body>(body)};
}

} // namespace yoke
