// Custom interfaces say themselves what goes into a message. It may be more or less than their arrays.

#include "codecs.hpp"

#include <fmt/format.h>

namespace yoke::starpu_mpi {
namespace {

struct DatatypeMethods {
    std::function<int(starpu_data_handle_t, MPI_Datatype*)> allocate;
    starpu_mpi_datatype_free_func_t release = nullptr;
};

std::mutex datatypes_mutex;
std::map<starpu_data_interface_id, DatatypeMethods> datatypes;

void register_datatype(starpu_data_interface_id id, DatatypeMethods methods) {
    if (id < STARPU_MAX_INTERFACE_ID) throw UsageError{"only a custom interface can be given a datatype"};
    if (!methods.allocate || !methods.release) throw UsageError{"a datatype needs both of its functions"};
    const std::scoped_lock lock{datatypes_mutex};
    datatypes[id] = std::move(methods);
}

DatatypeMethods datatype_methods(starpu_data_interface_id id) {
    const std::scoped_lock lock{datatypes_mutex};
    const auto found = datatypes.find(id);
    return found != datatypes.end() ? found->second : DatatypeMethods{};
}

/// The registered datatype of some data, if it has one now.
class Datatype {
public:
    Datatype(const DatatypeMethods& methods, starpu_data_handle_t handle) : handle_{handle} {
        if (methods.allocate && methods.allocate(handle, &type_) == 0) release_ = methods.release;
    }
    Datatype(const Datatype&) = delete;
    Datatype& operator=(const Datatype&) = delete;
    ~Datatype() {
        if (release_) release_(&type_);
    }

    explicit operator bool() const { return release_ != nullptr; }

    [[nodiscard]] std::vector<std::byte> pack() const {
        int size = packed_size();
        std::vector<std::byte> bytes(static_cast<std::size_t>(size));
        int used = 0;
        if (size > 0) MPI_Pack(address(), 1, type_, bytes.data(), size, &used, MPI_COMM_SELF);
        return bytes;
    }

    void unpack(std::span<const std::byte> bytes) const {
        const int size = packed_size();
        if (std::ssize(bytes) != size) {
            throw UsageError{fmt::format("the message has {} bytes, but the datatype has {}", bytes.size(), size)};
        }
        int used = 0;
        if (size > 0) MPI_Unpack(bytes.data(), size, &used, address(), 1, type_, MPI_COMM_SELF);
    }

private:
    /// Null is `MPI_BOTTOM`, for a datatype of absolute addresses.
    [[nodiscard]] void* address() const { return starpu_data_handle_to_pointer(handle_, STARPU_MAIN_RAM); }

    [[nodiscard]] int packed_size() const {
        int size = 0;
        MPI_Type_size(type_, &size);
        if (size == MPI_UNDEFINED) throw UsageError{"a registered datatype must be smaller than 2 GiB"};
        MPI_Pack_size(1, type_, MPI_COMM_SELF, &size);
        return size;
    }

    starpu_data_handle_t handle_;
    MPI_Datatype type_ = MPI_DATATYPE_NULL;
    starpu_mpi_datatype_free_func_t release_ = nullptr;
};

[[noreturn]] void refuse_interface() {
    throw UsageError{"to go to another rank, this interface needs pack_data and unpack_data, or a datatype"};
}

std::vector<std::byte> pack_interface(starpu_data_handle_t handle) {
    const auto pack = starpu_data_get_interface_ops(handle)->pack_data;
    if (!pack) refuse_interface();
    void* packed = nullptr;
    starpu_ssize_t size = 0;
    if (pack(handle, STARPU_MAIN_RAM, &packed, &size) < 0 || size < 0) throw Error{"pack_data has failed"};
    const std::span bytes{static_cast<const std::byte*>(packed), static_cast<std::size_t>(size)};
    std::vector<std::byte> copy{bytes.begin(), bytes.end()};
    starpu_free_on_node_flags(STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(packed), bytes.size(), 0);
    return copy;
}

void unpack_interface(starpu_data_handle_t handle, std::span<const std::byte> bytes) {
    const starpu_data_interface_ops& ops = *starpu_data_get_interface_ops(handle);
    auto* memory = const_cast<std::byte*>(bytes.data());
    if (!ops.peek_data) {
        // `unpack_data` frees what it is given.
        if (!ops.unpack_data) refuse_interface();
        memory = reinterpret_cast<std::byte*>(starpu_malloc_on_node_flags(STARPU_MAIN_RAM, bytes.size(), 0));
        if (!memory && !bytes.empty()) throw std::bad_alloc{};
        std::ranges::copy(bytes, memory);
    }
    const auto unpack = ops.peek_data ? ops.peek_data : ops.unpack_data;
    if (unpack(handle, STARPU_MAIN_RAM, memory, bytes.size()) < 0) throw Error{"unpacking a message has failed"};
}

} // namespace

std::optional<mpi::Codec> codec_of(const Handle& local) {
    starpu_data_handle_t handle = Data<starpu::InterfaceLayout>{local.state()}.layout().handle.get();
    // The interface describes only the program's own copy, and not the partial result of a reduction.
    if (!handle || local != starpu::data_of(handle)) return std::nullopt;
    const starpu_data_interface_ops& ops = *starpu_data_get_interface_ops(handle);
    if (ops.interfaceid < STARPU_MAX_INTERFACE_ID) return std::nullopt;
    const DatatypeMethods methods = datatype_methods(ops.interfaceid);
    if (!methods.allocate && !ops.pack_data && !starpu::is_opaque(handle)) return std::nullopt;

    return mpi::Codec{[=] {
                          const Datatype type{methods, handle};
                          return type ? type.pack() : pack_interface(handle);
                      },
                      [=](std::span<const std::byte> bytes) {
                          const Datatype type{methods, handle};
                          type ? type.unpack(bytes) : unpack_interface(handle, bytes);
                      }};
}

} // namespace yoke::starpu_mpi

using namespace yoke::starpu_mpi;

int starpu_mpi_interface_datatype_register(starpu_data_interface_id id, starpu_mpi_datatype_allocate_func_t allocate,
                                           starpu_mpi_datatype_free_func_t release) {
    return status_of([&] { register_datatype(id, {allocate, release}); });
}

int starpu_mpi_interface_datatype_node_register(starpu_data_interface_id id,
                                                starpu_mpi_datatype_node_allocate_func_t allocate,
                                                starpu_mpi_datatype_free_func_t release) {
    const auto in_main_memory = [allocate](starpu_data_handle_t handle, MPI_Datatype* type) {
        return allocate(handle, STARPU_MAIN_RAM, type);
    };
    return status_of([&] {
        register_datatype(id, allocate ? DatatypeMethods{in_main_memory, release} : DatatypeMethods{});
    });
}

int starpu_mpi_interface_datatype_unregister(starpu_data_interface_id id) {
    const std::scoped_lock lock{datatypes_mutex};
    datatypes.erase(id);
    return 0;
}

int starpu_mpi_datatype_register(starpu_data_handle_t handle, starpu_mpi_datatype_allocate_func_t allocate,
                                 starpu_mpi_datatype_free_func_t release) {
    return starpu_mpi_interface_datatype_register(starpu_data_get_interface_id(handle), allocate, release);
}

int starpu_mpi_datatype_node_register(starpu_data_handle_t handle, starpu_mpi_datatype_node_allocate_func_t allocate,
                                      starpu_mpi_datatype_free_func_t release) {
    return starpu_mpi_interface_datatype_node_register(starpu_data_get_interface_id(handle), allocate, release);
}

int starpu_mpi_datatype_unregister(starpu_data_handle_t handle) {
    return starpu_mpi_interface_datatype_unregister(starpu_data_get_interface_id(handle));
}
