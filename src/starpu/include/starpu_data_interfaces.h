#pragma once

/** @file
 * The built-in data interfaces. With a `home_node` of -1, Yoke allocates the memory.
 *
 * On an OpenCL device, `dev_handle` is a `cl_mem` that starts at the data, so `offset` is 0. A `local` getter describes
 * the copy that the calling task has, or else the one in main memory. */

#include <starpu_data_interface_ops.h>

YOKE_STARPU_BEGIN

extern struct starpu_data_interface_ops starpu_interface_void_ops;
/** A handle with no contents, which only orders tasks. */
void starpu_void_data_register(starpu_data_handle_t* handle);

/** One value. */
struct starpu_variable_interface {
    enum starpu_data_interface_id id;
    uintptr_t ptr;
    uintptr_t dev_handle;
    size_t offset;
    size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_variable_ops;
void starpu_variable_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, size_t size);
uintptr_t starpu_variable_get_local_ptr(starpu_data_handle_t handle);
size_t starpu_variable_get_elemsize(starpu_data_handle_t handle);
#define STARPU_VARIABLE_GET_PTR(interface) (((struct starpu_variable_interface*)(interface))->ptr)
#define STARPU_VARIABLE_GET_DEV_HANDLE(interface) (((struct starpu_variable_interface*)(interface))->dev_handle)
#define STARPU_VARIABLE_GET_OFFSET(interface) (((struct starpu_variable_interface*)(interface))->offset)
#define STARPU_VARIABLE_GET_ELEMSIZE(interface) (((struct starpu_variable_interface*)(interface))->elemsize)

/** Contiguous elements. Their count is wider than in StarPU, which has 32 bits for it. */
struct starpu_vector_interface {
    enum starpu_data_interface_id id;
    uintptr_t ptr;
    uintptr_t dev_handle;
    size_t offset;
    size_t nx;
    size_t elemsize;
    size_t slice_base; /**< The index of a child's first element in its root. */
    size_t allocsize;
};
extern struct starpu_data_interface_ops starpu_interface_vector_ops;
void starpu_vector_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, size_t nx,
                                 size_t elemsize);
uintptr_t starpu_vector_get_local_ptr(starpu_data_handle_t handle);
size_t starpu_vector_get_nx(starpu_data_handle_t handle);
size_t starpu_vector_get_elemsize(starpu_data_handle_t handle);
#define STARPU_VECTOR_GET_PTR(interface) (((struct starpu_vector_interface*)(interface))->ptr)
#define STARPU_VECTOR_GET_DEV_HANDLE(interface) (((struct starpu_vector_interface*)(interface))->dev_handle)
#define STARPU_VECTOR_GET_OFFSET(interface) (((struct starpu_vector_interface*)(interface))->offset)
#define STARPU_VECTOR_GET_NX(interface) (((struct starpu_vector_interface*)(interface))->nx)
#define STARPU_VECTOR_GET_ELEMSIZE(interface) (((struct starpu_vector_interface*)(interface))->elemsize)
#define STARPU_VECTOR_GET_SLICE_BASE(interface) (((struct starpu_vector_interface*)(interface))->slice_base)
#define STARPU_VECTOR_GET_ALLOCSIZE(interface) (((struct starpu_vector_interface*)(interface))->allocsize)

/** `ny` runs of `nx` contiguous elements, `ld` elements apart. */
struct starpu_matrix_interface {
    enum starpu_data_interface_id id;
    uintptr_t ptr;
    uintptr_t dev_handle;
    size_t offset;
    uint32_t nx;
    uint32_t ny;
    uint32_t ld;
    size_t elemsize;
    size_t allocsize;
};
extern struct starpu_data_interface_ops starpu_interface_matrix_ops;
void starpu_matrix_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ld, uint32_t nx,
                                 uint32_t ny, size_t elemsize);
uintptr_t starpu_matrix_get_local_ptr(starpu_data_handle_t handle);
uint32_t starpu_matrix_get_nx(starpu_data_handle_t handle);
uint32_t starpu_matrix_get_ny(starpu_data_handle_t handle);
uint32_t starpu_matrix_get_local_ld(starpu_data_handle_t handle);
size_t starpu_matrix_get_elemsize(starpu_data_handle_t handle);
#define STARPU_MATRIX_GET_PTR(interface) (((struct starpu_matrix_interface*)(interface))->ptr)
#define STARPU_MATRIX_GET_DEV_HANDLE(interface) (((struct starpu_matrix_interface*)(interface))->dev_handle)
#define STARPU_MATRIX_GET_OFFSET(interface) (((struct starpu_matrix_interface*)(interface))->offset)
#define STARPU_MATRIX_GET_NX(interface) (((struct starpu_matrix_interface*)(interface))->nx)
#define STARPU_MATRIX_GET_NY(interface) (((struct starpu_matrix_interface*)(interface))->ny)
#define STARPU_MATRIX_GET_LD(interface) (((struct starpu_matrix_interface*)(interface))->ld)
#define STARPU_MATRIX_GET_ELEMSIZE(interface) (((struct starpu_matrix_interface*)(interface))->elemsize)
#define STARPU_MATRIX_GET_ALLOCSIZE(interface) (((struct starpu_matrix_interface*)(interface))->allocsize)

/** Three dimensions, with the strides of the outer two in elements. */
struct starpu_block_interface {
    enum starpu_data_interface_id id;
    uintptr_t ptr;
    uintptr_t dev_handle;
    size_t offset;
    uint32_t nx;
    uint32_t ny;
    uint32_t nz;
    uint32_t ldy;
    uint32_t ldz;
    size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_block_ops;
void starpu_block_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ldy, uint32_t ldz,
                                uint32_t nx, uint32_t ny, uint32_t nz, size_t elemsize);
uintptr_t starpu_block_get_local_ptr(starpu_data_handle_t handle);
uint32_t starpu_block_get_nx(starpu_data_handle_t handle);
uint32_t starpu_block_get_ny(starpu_data_handle_t handle);
uint32_t starpu_block_get_nz(starpu_data_handle_t handle);
uint32_t starpu_block_get_local_ldy(starpu_data_handle_t handle);
uint32_t starpu_block_get_local_ldz(starpu_data_handle_t handle);
size_t starpu_block_get_elemsize(starpu_data_handle_t handle);
#define STARPU_BLOCK_GET_PTR(interface) (((struct starpu_block_interface*)(interface))->ptr)
#define STARPU_BLOCK_GET_DEV_HANDLE(interface) (((struct starpu_block_interface*)(interface))->dev_handle)
#define STARPU_BLOCK_GET_OFFSET(interface) (((struct starpu_block_interface*)(interface))->offset)
#define STARPU_BLOCK_GET_NX(interface) (((struct starpu_block_interface*)(interface))->nx)
#define STARPU_BLOCK_GET_NY(interface) (((struct starpu_block_interface*)(interface))->ny)
#define STARPU_BLOCK_GET_NZ(interface) (((struct starpu_block_interface*)(interface))->nz)
#define STARPU_BLOCK_GET_LDY(interface) (((struct starpu_block_interface*)(interface))->ldy)
#define STARPU_BLOCK_GET_LDZ(interface) (((struct starpu_block_interface*)(interface))->ldz)
#define STARPU_BLOCK_GET_ELEMSIZE(interface) (((struct starpu_block_interface*)(interface))->elemsize)

/** Four dimensions. */
struct starpu_tensor_interface {
    enum starpu_data_interface_id id;
    uintptr_t ptr;
    uintptr_t dev_handle;
    size_t offset;
    uint32_t nx;
    uint32_t ny;
    uint32_t nz;
    uint32_t nt;
    uint32_t ldy;
    uint32_t ldz;
    uint32_t ldt;
    size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_tensor_ops;
void starpu_tensor_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ldy, uint32_t ldz,
                                 uint32_t ldt, uint32_t nx, uint32_t ny, uint32_t nz, uint32_t nt, size_t elemsize);
uintptr_t starpu_tensor_get_local_ptr(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_nx(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_ny(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_nz(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_nt(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_local_ldy(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_local_ldz(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_local_ldt(starpu_data_handle_t handle);
size_t starpu_tensor_get_elemsize(starpu_data_handle_t handle);
#define STARPU_TENSOR_GET_PTR(interface) (((struct starpu_tensor_interface*)(interface))->ptr)
#define STARPU_TENSOR_GET_DEV_HANDLE(interface) (((struct starpu_tensor_interface*)(interface))->dev_handle)
#define STARPU_TENSOR_GET_OFFSET(interface) (((struct starpu_tensor_interface*)(interface))->offset)
#define STARPU_TENSOR_GET_NX(interface) (((struct starpu_tensor_interface*)(interface))->nx)
#define STARPU_TENSOR_GET_NY(interface) (((struct starpu_tensor_interface*)(interface))->ny)
#define STARPU_TENSOR_GET_NZ(interface) (((struct starpu_tensor_interface*)(interface))->nz)
#define STARPU_TENSOR_GET_NT(interface) (((struct starpu_tensor_interface*)(interface))->nt)
#define STARPU_TENSOR_GET_LDY(interface) (((struct starpu_tensor_interface*)(interface))->ldy)
#define STARPU_TENSOR_GET_LDZ(interface) (((struct starpu_tensor_interface*)(interface))->ldz)
#define STARPU_TENSOR_GET_LDT(interface) (((struct starpu_tensor_interface*)(interface))->ldt)
#define STARPU_TENSOR_GET_ELEMSIZE(interface) (((struct starpu_tensor_interface*)(interface))->elemsize)

/** Up to 8 dimensions, with their sizes in `nn` and their strides in `ldn`. */
struct starpu_ndim_interface {
    enum starpu_data_interface_id id;
    uintptr_t ptr;
    uintptr_t dev_handle;
    size_t offset;
    size_t allocsize;
    uint32_t* nn;
    uint32_t* ldn;
    size_t ndim;
    size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_ndim_ops;
void starpu_ndim_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t* ldn, uint32_t* nn,
                               size_t ndim, size_t elemsize);
uintptr_t starpu_ndim_get_local_ptr(starpu_data_handle_t handle);
uint32_t* starpu_ndim_get_nn(starpu_data_handle_t handle);
uint32_t* starpu_ndim_get_local_ldn(starpu_data_handle_t handle);
size_t starpu_ndim_get_ndim(starpu_data_handle_t handle);
size_t starpu_ndim_get_elemsize(starpu_data_handle_t handle);
#define STARPU_NDIM_GET_PTR(interface) (((struct starpu_ndim_interface*)(interface))->ptr)
#define STARPU_NDIM_GET_DEV_HANDLE(interface) (((struct starpu_ndim_interface*)(interface))->dev_handle)
#define STARPU_NDIM_GET_OFFSET(interface) (((struct starpu_ndim_interface*)(interface))->offset)
#define STARPU_NDIM_GET_NN(interface) (((struct starpu_ndim_interface*)(interface))->nn)
#define STARPU_NDIM_GET_LDN(interface) (((struct starpu_ndim_interface*)(interface))->ldn)
#define STARPU_NDIM_GET_NDIM(interface) (((struct starpu_ndim_interface*)(interface))->ndim)
#define STARPU_NDIM_GET_ELEMSIZE(interface) (((struct starpu_ndim_interface*)(interface))->elemsize)

/** Compressed sparse rows. `rowptr` has `nrow + 1` offsets, which count from `firstentry`. */
struct starpu_csr_interface {
    enum starpu_data_interface_id id;
    uint32_t nnz;
    uint32_t nrow;
    uintptr_t nzval;
    uint32_t* colind;
    uint32_t* rowptr;
    uint32_t* ram_colind;
    uint32_t* ram_rowptr;
    uint32_t firstentry;
    size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_csr_ops;
void starpu_csr_data_register(starpu_data_handle_t* handle, int home_node, uint32_t nnz, uint32_t nrow, uintptr_t nzval,
                              uint32_t* colind, uint32_t* rowptr, uint32_t firstentry, size_t elemsize);
uint32_t starpu_csr_get_nnz(starpu_data_handle_t handle);
uint32_t starpu_csr_get_nrow(starpu_data_handle_t handle);
uint32_t starpu_csr_get_firstentry(starpu_data_handle_t handle);
uintptr_t starpu_csr_get_local_nzval(starpu_data_handle_t handle);
uint32_t* starpu_csr_get_local_colind(starpu_data_handle_t handle);
uint32_t* starpu_csr_get_local_rowptr(starpu_data_handle_t handle);
size_t starpu_csr_get_elemsize(starpu_data_handle_t handle);
#define STARPU_CSR_GET_NNZ(interface) (((struct starpu_csr_interface*)(interface))->nnz)
#define STARPU_CSR_GET_NROW(interface) (((struct starpu_csr_interface*)(interface))->nrow)
#define STARPU_CSR_GET_NZVAL(interface) (((struct starpu_csr_interface*)(interface))->nzval)
#define STARPU_CSR_GET_COLIND(interface) (((struct starpu_csr_interface*)(interface))->colind)
#define STARPU_CSR_GET_ROWPTR(interface) (((struct starpu_csr_interface*)(interface))->rowptr)
#define STARPU_CSR_GET_RAM_COLIND(interface) (((struct starpu_csr_interface*)(interface))->ram_colind)
#define STARPU_CSR_GET_RAM_ROWPTR(interface) (((struct starpu_csr_interface*)(interface))->ram_rowptr)
#define STARPU_CSR_GET_FIRSTENTRY(interface) (((struct starpu_csr_interface*)(interface))->firstentry)
#define STARPU_CSR_GET_ELEMSIZE(interface) (((struct starpu_csr_interface*)(interface))->elemsize)

/** The same, where each entry is a dense block of `r` by `c` elements. */
struct starpu_bcsr_interface {
    enum starpu_data_interface_id id;
    uint32_t nnz;
    uint32_t nrow;
    uintptr_t nzval;
    uint32_t* colind;
    uint32_t* rowptr;
    uint32_t* ram_colind;
    uint32_t* ram_rowptr;
    uint32_t firstentry;
    uint32_t r;
    uint32_t c;
    size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_bcsr_ops;
void starpu_bcsr_data_register(starpu_data_handle_t* handle, int home_node, uint32_t nnz, uint32_t nrow,
                               uintptr_t nzval, uint32_t* colind, uint32_t* rowptr, uint32_t firstentry, uint32_t r,
                               uint32_t c, size_t elemsize);
uint32_t starpu_bcsr_get_nnz(starpu_data_handle_t handle);
uint32_t starpu_bcsr_get_nrow(starpu_data_handle_t handle);
uint32_t starpu_bcsr_get_firstentry(starpu_data_handle_t handle);
uint32_t starpu_bcsr_get_r(starpu_data_handle_t handle);
uint32_t starpu_bcsr_get_c(starpu_data_handle_t handle);
uintptr_t starpu_bcsr_get_local_nzval(starpu_data_handle_t handle);
uint32_t* starpu_bcsr_get_local_colind(starpu_data_handle_t handle);
uint32_t* starpu_bcsr_get_local_rowptr(starpu_data_handle_t handle);
size_t starpu_bcsr_get_elemsize(starpu_data_handle_t handle);
#define STARPU_BCSR_GET_NNZ(interface) (((struct starpu_bcsr_interface*)(interface))->nnz)
#define STARPU_BCSR_GET_NROW(interface) (((struct starpu_bcsr_interface*)(interface))->nrow)
#define STARPU_BCSR_GET_NZVAL(interface) (((struct starpu_bcsr_interface*)(interface))->nzval)
#define STARPU_BCSR_GET_COLIND(interface) (((struct starpu_bcsr_interface*)(interface))->colind)
#define STARPU_BCSR_GET_ROWPTR(interface) (((struct starpu_bcsr_interface*)(interface))->rowptr)
#define STARPU_BCSR_GET_RAM_COLIND(interface) (((struct starpu_bcsr_interface*)(interface))->ram_colind)
#define STARPU_BCSR_GET_RAM_ROWPTR(interface) (((struct starpu_bcsr_interface*)(interface))->ram_rowptr)
#define STARPU_BCSR_GET_FIRSTENTRY(interface) (((struct starpu_bcsr_interface*)(interface))->firstentry)
#define STARPU_BCSR_GET_R(interface) (((struct starpu_bcsr_interface*)(interface))->r)
#define STARPU_BCSR_GET_C(interface) (((struct starpu_bcsr_interface*)(interface))->c)
#define STARPU_BCSR_GET_ELEMSIZE(interface) (((struct starpu_bcsr_interface*)(interface))->elemsize)

/** Objects that each type of worker lays out its own way. The conversions run around every task on a device. */
struct starpu_multiformat_data_interface_ops {
    size_t cpu_elemsize;
    size_t opencl_elemsize;
    struct starpu_codelet* cpu_to_opencl_cl;
    struct starpu_codelet* opencl_to_cpu_cl;
    size_t cuda_elemsize;
    struct starpu_codelet* cpu_to_cuda_cl;
    struct starpu_codelet* cuda_to_cpu_cl;
};
struct starpu_multiformat_interface {
    enum starpu_data_interface_id id;
    void* cpu_ptr;
    void* cuda_ptr;
    void* opencl_ptr;
    uint32_t nx;
    struct starpu_multiformat_data_interface_ops* ops;
};
void starpu_multiformat_data_register(starpu_data_handle_t* handle, int home_node, void* ptr, uint32_t nobjects,
                                      struct starpu_multiformat_data_interface_ops* format_ops);
#define STARPU_MULTIFORMAT_GET_CPU_PTR(interface) (((struct starpu_multiformat_interface*)(interface))->cpu_ptr)
#define STARPU_MULTIFORMAT_GET_CUDA_PTR(interface) (((struct starpu_multiformat_interface*)(interface))->cuda_ptr)
#define STARPU_MULTIFORMAT_GET_OPENCL_PTR(interface) (((struct starpu_multiformat_interface*)(interface))->opencl_ptr)
#define STARPU_MULTIFORMAT_GET_NX(interface) (((struct starpu_multiformat_interface*)(interface))->nx)

YOKE_STARPU_END
