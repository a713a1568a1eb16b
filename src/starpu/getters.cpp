// The fields of the built-in interfaces, by handle.

#include "handle.hpp"

namespace {

const void* checked_interface(starpu_data_handle_t handle, const starpu_data_interface_ops& ops, const char* getter) {
    STARPU_ASSERT_MSG(starpu_data_get_interface_id(handle) == ops.interfaceid, "%s is for another interface", getter);
    return yoke::starpu::local_interface(handle);
}

} // namespace

#define YOKE_GETTER(Type, kind, name, field)                                                                           \
    Type starpu_##kind##_get_##name(starpu_data_handle_t handle) {                                                     \
        return static_cast<const starpu_##kind##_interface*>(                                                          \
                   checked_interface(handle, starpu_interface_##kind##_ops, __func__))                                 \
            ->field;                                                                                                   \
    }

YOKE_GETTER(std::uintptr_t, variable, local_ptr, ptr)
YOKE_GETTER(std::size_t, variable, elemsize, elemsize)

YOKE_GETTER(std::uintptr_t, vector, local_ptr, ptr)
YOKE_GETTER(std::size_t, vector, nx, nx)
YOKE_GETTER(std::size_t, vector, elemsize, elemsize)

YOKE_GETTER(std::uintptr_t, matrix, local_ptr, ptr)
YOKE_GETTER(std::uint32_t, matrix, nx, nx)
YOKE_GETTER(std::uint32_t, matrix, ny, ny)
YOKE_GETTER(std::uint32_t, matrix, local_ld, ld)
YOKE_GETTER(std::size_t, matrix, elemsize, elemsize)

YOKE_GETTER(std::uintptr_t, block, local_ptr, ptr)
YOKE_GETTER(std::uint32_t, block, nx, nx)
YOKE_GETTER(std::uint32_t, block, ny, ny)
YOKE_GETTER(std::uint32_t, block, nz, nz)
YOKE_GETTER(std::uint32_t, block, local_ldy, ldy)
YOKE_GETTER(std::uint32_t, block, local_ldz, ldz)
YOKE_GETTER(std::size_t, block, elemsize, elemsize)

YOKE_GETTER(std::uintptr_t, tensor, local_ptr, ptr)
YOKE_GETTER(std::uint32_t, tensor, nx, nx)
YOKE_GETTER(std::uint32_t, tensor, ny, ny)
YOKE_GETTER(std::uint32_t, tensor, nz, nz)
YOKE_GETTER(std::uint32_t, tensor, nt, nt)
YOKE_GETTER(std::uint32_t, tensor, local_ldy, ldy)
YOKE_GETTER(std::uint32_t, tensor, local_ldz, ldz)
YOKE_GETTER(std::uint32_t, tensor, local_ldt, ldt)
YOKE_GETTER(std::size_t, tensor, elemsize, elemsize)

YOKE_GETTER(std::uintptr_t, ndim, local_ptr, ptr)
YOKE_GETTER(std::uint32_t*, ndim, nn, nn)
YOKE_GETTER(std::uint32_t*, ndim, local_ldn, ldn)
YOKE_GETTER(std::size_t, ndim, ndim, ndim)
YOKE_GETTER(std::size_t, ndim, elemsize, elemsize)

YOKE_GETTER(std::uint32_t, csr, nnz, nnz)
YOKE_GETTER(std::uint32_t, csr, nrow, nrow)
YOKE_GETTER(std::uint32_t, csr, firstentry, firstentry)
YOKE_GETTER(std::uintptr_t, csr, local_nzval, nzval)
YOKE_GETTER(std::uint32_t*, csr, local_colind, colind)
YOKE_GETTER(std::uint32_t*, csr, local_rowptr, rowptr)
YOKE_GETTER(std::size_t, csr, elemsize, elemsize)

YOKE_GETTER(std::uint32_t, bcsr, nnz, nnz)
YOKE_GETTER(std::uint32_t, bcsr, nrow, nrow)
YOKE_GETTER(std::uint32_t, bcsr, firstentry, firstentry)
YOKE_GETTER(std::uint32_t, bcsr, r, r)
YOKE_GETTER(std::uint32_t, bcsr, c, c)
YOKE_GETTER(std::uintptr_t, bcsr, local_nzval, nzval)
YOKE_GETTER(std::uint32_t*, bcsr, local_colind, colind)
YOKE_GETTER(std::uint32_t*, bcsr, local_rowptr, rowptr)
YOKE_GETTER(std::size_t, bcsr, elemsize, elemsize)

#undef YOKE_GETTER
