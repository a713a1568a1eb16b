#pragma once

/// @file
/// Implementations for UPMEM DPUs. Link `yoke::upmem`, and build kernels with the CMake function `yoke_dpu_kernel`.

#include <yoke/backend.hpp>
#include <yoke/codelet.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace yoke {
namespace upmem {

inline constexpr Kind kind{"upmem"};

/// The profile that chooses Yoke's emulator.
inline constexpr std::string_view emulator_profile = "emulator";

/// A kernel, compiled for DPUs, for the emulator, or for both. Copies are cheap.
class YOKE_API Program {
public:
    using Image = std::span<const std::byte>;

    /// The images are ELF files in memory that outlives the runtime. Either may be empty.
    Program(std::string name, Image for_dpus, Image for_emulator)
        : name_{std::move(name)}, for_dpus_{for_dpus}, for_emulator_{for_emulator} {}

    /// Reads what UPMEM's compiler made. Throws `UsageError` if it cannot.
    static Program from_file(const std::string& path);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] Image image(bool emulated) const { return emulated ? for_emulator_ : for_dpus_; }
    /// Whether it has the image that a set of DPUs needs.
    [[nodiscard]] bool runs_on(const WorkerInfo& worker) const;

private:
    std::string name_;
    Image for_dpus_;
    Image for_emulator_;
    std::shared_ptr<const std::string> file_;
};

/// A place in a `__host` or `__mram` variable of the loaded program.
struct Variable {
    Variable(const char* symbol, std::size_t bytes_in = 0) : name{symbol}, offset{bytes_in} {}

    const char* name;
    std::size_t offset;
};

/// The variable that kernels know as `DPU_MRAM_HEAP_POINTER`. It is scratch memory for one task.
inline constexpr const char* heap = "__sys_used_mram_end";

/// How an array is scattered: DPU 0 has the first `per_dpu` elements, DPU 1 the next, and the last may have none.
/// Arrays of equal length are cut alike, whatever their types.
struct Slices {
    std::uint32_t offset = 0;  ///< Of each DPU's slice, from `DPU_MRAM_HEAP_POINTER`. A multiple of 8.
    std::uint32_t per_dpu = 0; ///< A multiple of 8. A kernel may use that many; those past `count` are padding.
    std::size_t size = 0;

    /// The index, in the whole array, at which the DPU's slice starts.
    [[nodiscard]] std::size_t first(std::size_t dpu) const { return std::min(dpu * per_dpu, size); }
    /// The elements in the DPU's slice.
    [[nodiscard]] std::uint32_t count(std::size_t dpu) const {
        return static_cast<std::uint32_t>(first(dpu + 1) - first(dpu));
    }
};

/// The first argument of a DPU implementation. The body runs on the host, has the DPUs to itself, and each call waits
/// for them. Transfers may have any size and offset. Failures throw, which fails the task.
class YOKE_API Context : public Interface {
public:
    /// The number of DPUs.
    [[nodiscard]] virtual std::size_t size() const = 0;

    /// Loads the program on every DPU, unless it is there already. Operands stay in MRAM.
    virtual void load(const Program& program) = 0;
    /// Has the next `load` start afresh, even with the same program.
    virtual void unload() = 0;
    /// Runs the program that this task loaded, on every DPU. Throws `DeviceError` if one faults.
    virtual void launch() = 0;

    /// @name Operands, as kernels see them
    /// Offsets depend on the program, so load it first.
    /// @{

    /// Where a whole array of an operand lies. It moves nothing.
    template <class T>
    [[nodiscard]] Slices slices(DeviceSpan<T> array) {
        return slices_of(bytes_of(array), sizeof(T), !std::is_const_v<T>);
    }

    /// Broadcasts the elements, and returns the offset from `DPU_MRAM_HEAP_POINTER` at which each DPU can read them
    /// during this task. A next task that asks for the same data, unchanged, finds it there.
    template <class T>
    [[nodiscard]] std::uint32_t whole(DeviceSpan<T> elements) {
        return whole_of(bytes_of(elements));
    }

    /// The most bytes that one task can ask `whole` for, with each request rounded up to 8.
    [[nodiscard]] virtual std::size_t whole_capacity() const = 0;
    /// Lets `whole` reuse the room of what this task has asked for so far.
    virtual void release_wholes() = 0;
    /// @}

    /// @name Operands, as the body sees them
    /// @{
    template <class T>
    [[nodiscard]] std::vector<std::remove_const_t<T>> read(DeviceSpan<T> elements) {
        std::vector<std::remove_const_t<T>> values(elements.size());
        download(bytes_of(elements), std::as_writable_bytes(std::span{values}));
        return values;
    }
    template <class T>
    [[nodiscard]] std::remove_const_t<T> read(DevicePointer<T> scalar) {
        return read(DeviceSpan{scalar.data(), 1}).front();
    }
    template <class T>
        requires(!std::is_const_v<T>)
    void write(DeviceSpan<T> elements, std::span<const std::type_identity_t<T>> values) {
        upload(bytes_of(elements), std::as_bytes(values));
    }
    template <class T>
    void write(DevicePointer<T> scalar, const std::type_identity_t<T>& value) {
        write(DeviceSpan{scalar.data(), 1}, std::span{&value, 1});
    }
    /// @}

    /// @name Arguments and results
    /// @{

    /// Gives every DPU the same value.
    template <Element T>
    void broadcast(Variable variable, const T& value) {
        broadcast(variable, std::span{&value, 1});
    }
    template <class T, std::size_t Extent>
    void broadcast(Variable variable, std::span<T, Extent> values) {
        set_variable(variable, std::as_bytes(values), false);
    }

    /// Gives each DPU what `make(dpu)` returns.
    template <std::invocable<std::size_t> Make>
    void scatter(Variable variable, Make make) {
        std::vector<std::invoke_result_t<Make&, std::size_t>> values;
        values.reserve(size());
        for (std::size_t dpu = 0; dpu < size(); ++dpu) values.push_back(make(dpu));
        scatter(variable, std::span{values});
    }
    /// Gives each DPU an equal share of the values, whose number is a multiple of `size()`.
    template <Element T, std::size_t Extent>
    void scatter(Variable variable, std::span<T, Extent> values) {
        if (values.size() % size() != 0) throw UsageError{"the values to scatter do not divide among the DPUs"};
        set_variable(variable, std::as_bytes(values), true);
    }

    /// Returns `count` values from DPU 0, then as many from DPU 1, and so on.
    template <Element T>
    [[nodiscard]] std::vector<T> gather(Variable variable, std::size_t count = 1) {
        std::vector<T> values(size() * count);
        get_variable(variable, std::as_writable_bytes(std::span{values}));
        return values;
    }

    /// The bytes of `heap` that the loaded program has.
    [[nodiscard]] virtual std::size_t heap_capacity() = 0;
    /// @}

protected:
    using DeviceBytes = DeviceSpan<const std::byte>;

private:
    template <class T>
    static DeviceBytes bytes_of(DeviceSpan<T> elements) {
        return {reinterpret_cast<const std::byte*>(elements.data()), elements.size() * sizeof(T)};
    }

    virtual Slices slices_of(DeviceBytes array, std::size_t element_size, bool writable) = 0;
    virtual std::uint32_t whole_of(DeviceBytes bytes) = 0;
    virtual void download(DeviceBytes from, std::span<std::byte> to) = 0;
    virtual void upload(DeviceBytes to, std::span<const std::byte> from) = 0;
    virtual void set_variable(Variable variable, std::span<const std::byte> bytes, bool scattered) = 0;
    virtual void get_variable(Variable variable, std::span<std::byte> bytes) = 0;
};

/// DPU bodies run on the host, and get a `Context` and device views.
struct Target {
    static constexpr Kind kind = upmem::kind;
    static constexpr Space space = Space::device;
    using Context = upmem::Context;
};

/// One set of DPUs.
struct Options {
    std::string profile;   ///< `emulator_profile`, or a profile for the SDK. If it is empty, the DPUs are hardware.
    std::size_t dpus = 0;  ///< If this and `ranks` are 0, all that are free; of emulated ones, 8.
    std::size_t ranks = 0; ///< Whole ranks, in place of `dpus`.
    std::string library = "libdpu.so"; ///< The SDK's host library, by name or path.

    /// @name How each DPU's 64 MiB of MRAM are divided; scattered operands get the rest
    /// @{
    std::size_t program_mram = std::size_t{8} << 20;   ///< For `__mram` variables and `heap`.
    std::size_t broadcast_mram = std::size_t{8} << 20; ///< For `Context::whole`.
    /// @}

    /// The processor time after which one emulated DPU counts as stuck in a loop, and faults.
    double emulator_seconds = 60;
};

/// What a backend's DPUs have done, over all the runtimes that opened it.
struct Usage {
    /// The totals for one sort of call.
    struct Phase {
        std::uint64_t count = 0;
        std::uint64_t bytes = 0; ///< That passed between the host and the DPUs.
        double seconds = 0;
    };

    std::size_t dpus = 0; ///< Of the set that was allocated last, as are the next two.
    std::size_t ranks = 0;
    bool emulated = false; ///< By Yoke's emulator or the SDK's simulator. The times then say nothing about hardware.

    Phase alloc;
    Phase load;
    Phase write; ///< Yoke's copies to the DPUs.
    Phase kernel;
    Phase sync; ///< The transfers that bodies make.
    Phase read; ///< Yoke's copies from the DPUs.
    Phase free;
};

/// One set of DPUs, and a record of what it has done.
class YOKE_API Backend : public yoke::Backend {
public:
    [[nodiscard]] virtual Usage usage() const = 0;
};

/// The backend that the library registers when it is loaded. It follows `Config::dpus` and `Config::dpu_profile`.
YOKE_API std::shared_ptr<Backend> backend();

/// A further set, to put in `Config::backends`. A runtime that cannot allocate it throws `ConfigError`.
YOKE_API std::shared_ptr<Backend> make_backend(Options options);

namespace detail {
YOKE_API bool register_once();
// The call also keeps a linker that drops unused libraries from dropping this one.
inline const bool registered = register_once();
} // namespace detail

} // namespace upmem

/// An implementation for a set of DPUs. `body` takes an `upmem::Context&`, then the task's arguments.
template <class Body>
Implementation<upmem::Target, std::decay_t<Body>> on_upmem(Body&& body) {
    return {std::forward<Body>(body)};
}

} // namespace yoke
