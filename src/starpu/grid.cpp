#include "grid.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::starpu {
namespace {

/// The fields that start every dense interface.
struct Head {
    starpu_data_interface_id id;
    std::uintptr_t ptr;
    std::uintptr_t dev_handle;
    std::size_t offset;
};

Head head_of(const void* interface) {
    Head head{};
    std::memcpy(&head, interface, sizeof head);
    return head;
}

template <class Interface>
const Interface& as(const void* interface) {
    return *static_cast<const Interface*>(interface);
}

template <class Interface>
Grid grid_of(const Interface& interface, std::initializer_list<Grid::Axis> axes) {
    Grid grid{interface.ptr, interface.elemsize, axes.size()};
    std::ranges::copy(axes, grid.axes.begin());
    return grid;
}

Grid grid_of(const starpu_ndim_interface& array) {
    if (array.ndim > Grid::max_rank) {
        throw UsageError{fmt::format("{} dimensions are more than the limit of {}", array.ndim, Grid::max_rank)};
    }
    Grid grid{array.ptr, array.elemsize, array.ndim};
    for (std::size_t axis = 0; axis < grid.rank; ++axis) grid.axes[axis] = {array.nn[axis], array.ldn[axis]};
    return grid;
}

/// From `malloc`, as a program's own filter also makes them.
std::uint32_t* new_dimensions(const Grid& grid, std::size_t Grid::Axis::*member) {
    auto* values = static_cast<std::uint32_t*>(std::malloc(sizeof(std::uint32_t) * Grid::max_rank));
    if (!values) throw std::bad_alloc{};
    for (std::size_t axis = 0; axis < grid.rank; ++axis)
        values[axis] = static_cast<std::uint32_t>(grid.axes[axis].*member);
    return values;
}

void pack(Grid& grid) {
    std::size_t stride = 1;
    for (Grid::Axis& axis : std::span{grid.axes}.first(grid.rank))
        axis.stride = std::exchange(stride, stride * axis.size);
}

std::optional<Arrays> describe_grid(Record& record) {
    if (record.ops->interfaceid == STARPU_VOID_INTERFACE_ID) return Arrays{};
    const Grid grid = Grid::read(record.interface(STARPU_MAIN_RAM));
    return Arrays{{grid.part()}, {reinterpret_cast<std::byte*>(grid.address)}};
}

template <class Interface>
Interface& relocate(const Record& record, const Place& place, void* interface) {
    Interface& copy = *::new (interface) Interface{as<Interface>(record.interfaces)};
    copy.ptr = copy.dev_handle = place.addresses[0];
    copy.offset = 0;
    return copy;
}

void bind_grid(const Record& record, const Place& place, void* interface) {
    // This comes between two launches on a device, so the commonest interfaces skip the general way.
    switch (record.ops->interfaceid) {
    case STARPU_VARIABLE_INTERFACE_ID: relocate<starpu_variable_interface>(record, place, interface); return;
    case STARPU_VECTOR_INTERFACE_ID: relocate<starpu_vector_interface>(record, place, interface); return;
    case STARPU_MATRIX_INTERFACE_ID: {
        auto& matrix = relocate<starpu_matrix_interface>(record, place, interface);
        if (place.packed) matrix.ld = matrix.nx;
        return;
    }
    default: break;
    }
    Grid grid = Grid::read(record.interface(STARPU_MAIN_RAM));
    grid.address = place.addresses[0];
    if (place.packed) pack(grid);
    grid.write(record.ops->interfaceid, interface);
}

void unbind_grid(const Record& record, const Place& /*place*/, void* interface) {
    if (record.ops->interfaceid != STARPU_NDIM_INTERFACE_ID) return;
    std::free(as<starpu_ndim_interface>(interface).nn);
    std::free(as<starpu_ndim_interface>(interface).ldn);
}

template <class Interface>
starpu_data_interface_ops grid_ops(starpu_data_interface_id id, const char* name) {
    starpu_data_interface_ops ops = built_in_ops(id, sizeof(Interface), name);
    ops.to_pointer = [](void* interface, unsigned /*node*/) { return reinterpret_cast<void*>(head_of(interface).ptr); };
    return ops;
}

template <class Interface>
void register_grid(starpu_data_handle_t* handle, int home, starpu_data_interface_ops& ops, Interface interface) {
    starpu_data_register(handle, home, &interface, &ops);
}

} // namespace

const Format grid_format{&describe_grid, &bind_grid, &unbind_grid};

Grid Grid::read(const void* interface) {
    switch (head_of(interface).id) {
    case STARPU_VARIABLE_INTERFACE_ID: return grid_of(as<starpu_variable_interface>(interface), {});
    case STARPU_VECTOR_INTERFACE_ID: {
        const auto& vector = as<starpu_vector_interface>(interface);
        Grid grid = grid_of(vector, {{vector.nx, 1}});
        grid.first_index = vector.slice_base;
        return grid;
    }
    case STARPU_MATRIX_INTERFACE_ID: {
        const auto& m = as<starpu_matrix_interface>(interface);
        return grid_of(m, {{m.nx, 1}, {m.ny, m.ld}});
    }
    case STARPU_BLOCK_INTERFACE_ID: {
        const auto& b = as<starpu_block_interface>(interface);
        return grid_of(b, {{b.nx, 1}, {b.ny, b.ldy}, {b.nz, b.ldz}});
    }
    case STARPU_TENSOR_INTERFACE_ID: {
        const auto& t = as<starpu_tensor_interface>(interface);
        return grid_of(t, {{t.nx, 1}, {t.ny, t.ldy}, {t.nz, t.ldz}, {t.nt, t.ldt}});
    }
    case STARPU_NDIM_INTERFACE_ID: return grid_of(as<starpu_ndim_interface>(interface));
    default: throw UsageError{"the filter is for another interface than the handle's"};
    }
}

void Grid::write(starpu_data_interface_id id, void* interface) const {
    const auto n = [this](std::size_t axis) { return static_cast<std::uint32_t>(axes[axis].size); };
    const auto ld = [this](std::size_t axis) { return static_cast<std::uint32_t>(axes[axis].stride); };
    std::size_t bytes = element_size;
    for (const Axis& axis : std::span{axes}.first(rank)) bytes *= axis.size;

    const auto store = [&]<class Interface>(std::size_t wanted, const Interface& value) {
        if (rank != wanted || (rank > 0 && axes[0].stride != 1 && axes[0].size > 1)) {
            throw UsageError{
                fmt::format("the child's interface needs {} dimensions, of which the first is contiguous", wanted)};
        }
        ::new (interface) Interface{value};
    };
    switch (id) {
    case STARPU_VARIABLE_INTERFACE_ID:
        return store(0, starpu_variable_interface{id, address, address, 0, element_size});
    case STARPU_VECTOR_INTERFACE_ID:
        return store(1,
                     starpu_vector_interface{id, address, address, 0, axes[0].size, element_size, first_index, bytes});
    case STARPU_MATRIX_INTERFACE_ID:
        return store(2, starpu_matrix_interface{id, address, address, 0, n(0), n(1), ld(1), element_size, bytes});
    case STARPU_BLOCK_INTERFACE_ID:
        return store(3, starpu_block_interface{id, address, address, 0, n(0), n(1), n(2), ld(1), ld(2), element_size});
    case STARPU_TENSOR_INTERFACE_ID:
        return store(4, starpu_tensor_interface{id, address, address, 0, n(0), n(1), n(2), n(3), ld(1), ld(2), ld(3),
                                                element_size});
    default:
        ::new (interface) starpu_ndim_interface{id,
                                                address,
                                                address,
                                                0,
                                                bytes,
                                                new_dimensions(*this, &Axis::size),
                                                new_dimensions(*this, &Axis::stride),
                                                rank,
                                                element_size};
    }
}

Part Grid::part() const {
    Part part{1, element_size};
    // The stride of an axis with one position means nothing, and programs pass anything for it.
    for (const Axis& axis : std::span{axes}.first(rank)) {
        if (axis.size != 1) part = part.repeated(axis.size, axis.stride);
    }
    return part;
}

void Grid::narrow(std::size_t axis, std::size_t first, std::size_t count) {
    if (axis >= rank || first > axes[axis].size || count > axes[axis].size - first) {
        throw UsageError{"the filter reaches outside the data"};
    }
    if (address != 0) address += first * axes[axis].stride * element_size;
    if (rank == 1) first_index += first;
    axes[axis].size = count;
}

void Grid::pick(std::size_t axis, std::size_t position) {
    narrow(axis, position, 1);
    std::shift_left(axes.begin() + static_cast<std::ptrdiff_t>(axis), axes.end(), 1);
    --rank;
}

void register_grid_interface(Record& record, const void* interface) {
    if (record.ops->interfaceid == STARPU_VOID_INTERFACE_ID) return;
    void* own = record.interface(STARPU_MAIN_RAM);
    std::memcpy(own, interface, record.ops->interface_size);
    std::memcpy(own, &record.ops->interfaceid, sizeof(starpu_data_interface_id)); // programs may leave it out
    Grid grid = Grid::read(own);
    if (record.home < 0) pack(grid);
    grid.write(record.ops->interfaceid, own);
}

} // namespace yoke::starpu

using namespace yoke::starpu;

starpu_data_interface_ops starpu_interface_void_ops = built_in_ops(STARPU_VOID_INTERFACE_ID, 0, "void");
starpu_data_interface_ops starpu_interface_variable_ops =
    grid_ops<starpu_variable_interface>(STARPU_VARIABLE_INTERFACE_ID, "variable");
starpu_data_interface_ops starpu_interface_vector_ops =
    grid_ops<starpu_vector_interface>(STARPU_VECTOR_INTERFACE_ID, "vector");
starpu_data_interface_ops starpu_interface_matrix_ops =
    grid_ops<starpu_matrix_interface>(STARPU_MATRIX_INTERFACE_ID, "matrix");
starpu_data_interface_ops starpu_interface_block_ops =
    grid_ops<starpu_block_interface>(STARPU_BLOCK_INTERFACE_ID, "block");
starpu_data_interface_ops starpu_interface_tensor_ops =
    grid_ops<starpu_tensor_interface>(STARPU_TENSOR_INTERFACE_ID, "tensor");
starpu_data_interface_ops starpu_interface_ndim_ops = grid_ops<starpu_ndim_interface>(STARPU_NDIM_INTERFACE_ID, "ndim");

void starpu_void_data_register(starpu_data_handle_t* handle) {
    starpu_data_register(handle, STARPU_MAIN_RAM, nullptr, &starpu_interface_void_ops);
}

void starpu_variable_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, size_t size) {
    register_grid(handle, home_node, starpu_interface_variable_ops,
                  starpu_variable_interface{.ptr = ptr, .elemsize = size});
}

void starpu_vector_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, size_t nx,
                                 size_t elemsize) {
    register_grid(handle, home_node, starpu_interface_vector_ops,
                  starpu_vector_interface{.ptr = ptr, .nx = nx, .elemsize = elemsize});
}

void starpu_matrix_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ld, uint32_t nx,
                                 uint32_t ny, size_t elemsize) {
    register_grid(handle, home_node, starpu_interface_matrix_ops,
                  starpu_matrix_interface{.ptr = ptr, .nx = nx, .ny = ny, .ld = ld, .elemsize = elemsize});
}

void starpu_block_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ldy, uint32_t ldz,
                                uint32_t nx, uint32_t ny, uint32_t nz, size_t elemsize) {
    register_grid(
        handle, home_node, starpu_interface_block_ops,
        starpu_block_interface{.ptr = ptr, .nx = nx, .ny = ny, .nz = nz, .ldy = ldy, .ldz = ldz, .elemsize = elemsize});
}

void starpu_tensor_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ldy, uint32_t ldz,
                                 uint32_t ldt, uint32_t nx, uint32_t ny, uint32_t nz, uint32_t nt, size_t elemsize) {
    register_grid(handle, home_node, starpu_interface_tensor_ops,
                  starpu_tensor_interface{.ptr = ptr,
                                          .nx = nx,
                                          .ny = ny,
                                          .nz = nz,
                                          .nt = nt,
                                          .ldy = ldy,
                                          .ldz = ldz,
                                          .ldt = ldt,
                                          .elemsize = elemsize});
}

void starpu_ndim_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t* ldn, uint32_t* nn,
                               size_t ndim, size_t elemsize) {
    register_grid(handle, home_node, starpu_interface_ndim_ops,
                  starpu_ndim_interface{.ptr = ptr, .nn = nn, .ldn = ldn, .ndim = ndim, .elemsize = elemsize});
}
