#pragma once
/* NOLINTBEGIN(modernize-*): this is C */

/** @file
 * Handles: their lifetime, access from the program, and hints. */

#include <starpu_util.h>

YOKE_STARPU_BEGIN

#define STARPU_MAIN_RAM 0
#define STARPU_ACQUIRE_NO_NODE (-1)

struct starpu_codelet;
typedef struct _starpu_data_state* starpu_data_handle_t;

enum starpu_data_access_mode {
    STARPU_R = 1 << 0,
    STARPU_W = 1 << 1,
    STARPU_RW = STARPU_R | STARPU_W,
    STARPU_SCRATCH = 1 << 2,
    STARPU_REDUX = 1 << 3,
    STARPU_COMMUTE = 1 << 4,      /**< Added to a mode that writes. */
    STARPU_SSEND = 1 << 5,        /**< A hint. */
    STARPU_LOCALITY = 1 << 6,     /**< A hint. */
    STARPU_MPI_REDUX = 1 << 7,    /**< On one node, `STARPU_RW | STARPU_COMMUTE`. */
    STARPU_NOFOOTPRINT = 1 << 10, /**< A hint. */
    STARPU_NONE = 1 << 11,        /**< `starpu_task_insert` skips the handle. */
    STARPU_ACCESS_MODE_MAX = 1 << 12
};

enum starpu_is_prefetch { STARPU_FETCH, STARPU_TASK_PREFETCH, STARPU_PREFETCH, STARPU_IDLEFETCH, STARPU_NFETCH };

/** Waits for the handle's tasks, and leaves the result in the registered memory. */
void starpu_data_unregister(starpu_data_handle_t handle);
/** Waits for them, and copies nothing back. */
void starpu_data_unregister_no_coherency(starpu_data_handle_t handle);
/** Unregisters it behind its tasks, without waiting. */
void starpu_data_unregister_submit(starpu_data_handle_t handle);
void starpu_data_invalidate(starpu_data_handle_t handle);
void starpu_data_invalidate_submit(starpu_data_handle_t handle);

/** @name Access from the program. The only `node` is main memory.
 * @{ */
int starpu_data_acquire(starpu_data_handle_t handle, enum starpu_data_access_mode mode);
int starpu_data_acquire_on_node(starpu_data_handle_t handle, int node, enum starpu_data_access_mode mode);
/** Gives `-EAGAIN` in place of waiting. */
int starpu_data_acquire_try(starpu_data_handle_t handle, enum starpu_data_access_mode mode);
int starpu_data_acquire_cb(starpu_data_handle_t handle, enum starpu_data_access_mode mode, void (*callback)(void*),
                           void* arg);
int starpu_data_acquire_on_node_cb(starpu_data_handle_t handle, int node, enum starpu_data_access_mode mode,
                                   void (*callback)(void*), void* arg);
void starpu_data_release(starpu_data_handle_t handle);
void starpu_data_release_on_node(starpu_data_handle_t handle, int node);
/** @} */

/** `init_cl` needs a CPU function, and also fills data that is read before it is written. Either may be null. */
void starpu_data_set_reduction_methods(starpu_data_handle_t handle, struct starpu_codelet* redux_cl,
                                       struct starpu_codelet* init_cl);
void starpu_data_set_reduction_methods_with_args(starpu_data_handle_t handle, struct starpu_codelet* redux_cl,
                                                 void* redux_cl_arg, struct starpu_codelet* init_cl, void* init_cl_arg);

/** With 0, a task that has explicit dependencies takes its place among the handle's tasks only once they are met. */
void starpu_data_set_sequential_consistency_flag(starpu_data_handle_t handle, unsigned flag);
unsigned starpu_data_get_sequential_consistency_flag(starpu_data_handle_t handle);
void starpu_data_set_default_sequential_consistency_flag(unsigned flag);
unsigned starpu_data_get_default_sequential_consistency_flag(void);

/** @name Where the copies are. Only a synchronous prefetch to main memory waits.
 * @{ */
int starpu_data_prefetch_on_node(starpu_data_handle_t handle, unsigned node, unsigned async);
int starpu_data_idle_prefetch_on_node(starpu_data_handle_t handle, unsigned node, unsigned async);
void starpu_data_wont_use(starpu_data_handle_t handle);
/** Only the bit of main memory counts. */
void starpu_data_set_wt_mask(starpu_data_handle_t handle, uint32_t wt_mask);
int starpu_data_can_evict(starpu_data_handle_t handle, unsigned node, enum starpu_is_prefetch is_prefetch);
/** Behind the handle's tasks, leaves main memory with the only copy. Gives -1 if `node` is no device with a copy. */
int starpu_data_evict_from_node(starpu_data_handle_t handle, unsigned node);
unsigned starpu_data_is_on_node(starpu_data_handle_t handle, unsigned node);
unsigned starpu_data_test_if_allocated_on_node(starpu_data_handle_t handle, unsigned node);
void starpu_data_query_status(starpu_data_handle_t handle, int node, int* is_allocated, int* is_valid,
                              int* is_requested);
/** @} */

void starpu_data_set_user_data(starpu_data_handle_t handle, void* user_data);
void* starpu_data_get_user_data(starpu_data_handle_t handle);

/** @name Hints that Yoke ignores
 * @{ */
void starpu_data_set_ooc_flag(starpu_data_handle_t handle, unsigned flag);
unsigned starpu_data_get_ooc_flag(starpu_data_handle_t handle);
void starpu_data_set_name(starpu_data_handle_t handle, const char* name);
void starpu_data_set_coordinates(starpu_data_handle_t handle, unsigned dimensions, ...);
/** @} */

YOKE_STARPU_END

/* NOLINTEND(modernize-*) */
