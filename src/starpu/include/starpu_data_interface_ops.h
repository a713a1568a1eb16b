#pragma once

/** @file
 * What all data interfaces have in common, and how to write one.
 *
 * Yoke moves all data itself. To learn where a custom interface keeps it, Yoke watches one trial call of
 * `allocate_data_on_node` and one of `any_to_any`. Devices can use the data if those fill each block from
 * `starpu_malloc_on_node` with one call of a `starpu_interface_copy` function. Otherwise its tasks run on CPUs. */

#include <starpu_data.h>

YOKE_STARPU_BEGIN

enum starpu_data_interface_id {
    STARPU_UNKNOWN_INTERFACE_ID = -1, /**< Gets a number when it is first registered. */
    STARPU_MATRIX_INTERFACE_ID = 0,
    STARPU_BLOCK_INTERFACE_ID = 1,
    STARPU_VECTOR_INTERFACE_ID = 2,
    STARPU_CSR_INTERFACE_ID = 3,
    STARPU_BCSR_INTERFACE_ID = 4,
    STARPU_VARIABLE_INTERFACE_ID = 5,
    STARPU_VOID_INTERFACE_ID = 6,
    STARPU_MULTIFORMAT_INTERFACE_ID = 7,
    STARPU_TENSOR_INTERFACE_ID = 9,
    STARPU_NDIM_INTERFACE_ID = 10,
    STARPU_MAX_INTERFACE_ID = 11,
    YOKE_STARPU_LAST_INTERFACE_ID = INT_MAX /**< Makes every custom number a value of the type in C++. */
};

struct starpu_data_copy_methods {
    int (*any_to_any)(void* src_interface, unsigned src_node, void* dst_interface, unsigned dst_node, void* async_data);
};

/** Yoke does not call the members that only serve StarPU's allocation cache, cost models or remote workers. */
struct starpu_data_interface_ops {
    void (*register_data_handle)(starpu_data_handle_t handle, int home_node, void* data_interface);
    void (*unregister_data_handle)(starpu_data_handle_t handle);
    starpu_ssize_t (*allocate_data_on_node)(void* data_interface, unsigned node);
    void (*free_data_on_node)(void* data_interface, unsigned node);
    void (*cache_data_on_node)(void* cached_interface, void* src_interface, unsigned node);
    void (*reuse_data_on_node)(void* dst_interface, const void* cached_interface, unsigned node);
    void (*init)(void* data_interface);
    const struct starpu_data_copy_methods* copy_methods;
    void* (*to_pointer)(void* data_interface, unsigned node);
    size_t (*get_size)(starpu_data_handle_t handle);
    size_t (*get_alloc_size)(starpu_data_handle_t handle);
    size_t (*get_max_size)(starpu_data_handle_t handle);
    uint32_t (*footprint)(starpu_data_handle_t handle);
    uint32_t (*alloc_footprint)(starpu_data_handle_t handle);
    int (*compare)(void* interface_a, void* interface_b);
    int (*alloc_compare)(void* interface_a, void* interface_b);
    void (*display)(starpu_data_handle_t handle, FILE* output);
    starpu_ssize_t (*describe)(void* data_interface, char* buffer, size_t size);
    enum starpu_data_interface_id interfaceid;
    size_t interface_size;
    char dontcache;
    int (*pack_data)(starpu_data_handle_t handle, unsigned node, void** ptr, starpu_ssize_t* count);
    int (*peek_data)(starpu_data_handle_t handle, unsigned node, void* ptr, size_t count);
    int (*unpack_data)(starpu_data_handle_t handle, unsigned node, void* ptr, size_t count);
    int (*pack_meta)(void* data_interface, void** ptr, starpu_ssize_t* count);
    int (*unpack_meta)(void** data_interface, void* ptr, starpu_ssize_t* count);
    int (*free_meta)(void* data_interface);
    char* name;
};

int starpu_data_interface_get_next_id(void);
void starpu_data_register_ops(struct starpu_data_interface_ops* ops);
void starpu_data_register(starpu_data_handle_t* handle, int home_node, void* data_interface,
                          struct starpu_data_interface_ops* ops);
/** Registers data of the same shape, whose memory Yoke allocates. */
void starpu_data_register_same(starpu_data_handle_t* handle, starpu_data_handle_t model);

/** For a device, its pointers are null except inside a task that has the handle there. */
void* starpu_data_get_interface_on_node(starpu_data_handle_t handle, unsigned node);
struct starpu_data_interface_ops* starpu_data_get_interface_ops(starpu_data_handle_t handle);
enum starpu_data_interface_id starpu_data_get_interface_id(starpu_data_handle_t handle);
void* starpu_data_handle_to_pointer(starpu_data_handle_t handle, unsigned node);
void* starpu_data_get_local_ptr(starpu_data_handle_t handle);
size_t starpu_data_get_size(starpu_data_handle_t handle);
int starpu_data_get_home_node(starpu_data_handle_t handle);

/** @name For an interface's own functions
 * @{ */
uintptr_t starpu_malloc_on_node(unsigned node, size_t size);
uintptr_t starpu_malloc_on_node_flags(unsigned node, size_t size, int flags);
void starpu_free_on_node(unsigned node, uintptr_t address, size_t size);
void starpu_free_on_node_flags(unsigned node, uintptr_t address, size_t size, int flags);
void starpu_malloc_on_node_set_default_flags(unsigned node, int flags);

int starpu_interface_copy(uintptr_t src, size_t src_offset, unsigned src_node, uintptr_t dst, size_t dst_offset,
                          unsigned dst_node, size_t size, void* async_data);
/** All sizes and strides are in bytes. */
int starpu_interface_copy2d(uintptr_t src, size_t src_offset, unsigned src_node, uintptr_t dst, size_t dst_offset,
                            unsigned dst_node, size_t blocksize, size_t numblocks, size_t ld_src, size_t ld_dst,
                            void* async_data);
/** A hint for traces. */
void starpu_interface_data_copy(unsigned src_node, unsigned dst_node, size_t size);
/** @} */

YOKE_STARPU_END
