#pragma once
/* NOLINTBEGIN(modernize-*): this is C */

/** @file
 * Codelets and tasks. */

#include <starpu_data.h>
#include <starpu_worker.h>

YOKE_STARPU_BEGIN

/** @name Bits of `where`
 * @{ */
#define STARPU_NOWHERE 1ULL /**< The task only orders others. */
#define STARPU_WORKER_TO_MASK(archtype) (2ULL << (archtype))
#define STARPU_CPU STARPU_WORKER_TO_MASK(STARPU_CPU_WORKER)
#define STARPU_CUDA STARPU_WORKER_TO_MASK(STARPU_CUDA_WORKER)
#define STARPU_OPENCL STARPU_WORKER_TO_MASK(STARPU_OPENCL_WORKER)
/** @} */

/** The function only puts work on the local stream or queue, and may be called before the work ahead of it ends. */
#define STARPU_CUDA_ASYNC 1
#define STARPU_OPENCL_ASYNC 1
#define STARPU_HIP_ASYNC 1

/** As a codelet's `nbuffers`: each task has its own count and modes. */
#define STARPU_VARIABLE_NBUFFERS (-1)
#define STARPU_SPECIFIC_NODE_LOCAL (-1)
#define STARPU_SPECIFIC_NODE_CPU (-2)

struct starpu_perfmodel;
struct starpu_profiling_task_info;
struct starpu_task;
typedef struct _starpu_task_bundle* starpu_task_bundle_t;
typedef uint64_t starpu_tag_t;

typedef void (*starpu_cpu_func_t)(void** buffers, void* cl_arg);
typedef starpu_cpu_func_t starpu_cuda_func_t;
typedef starpu_cpu_func_t starpu_opencl_func_t;

/** A parallel codelet runs as a team of one. */
enum starpu_codelet_type { STARPU_SEQ, STARPU_SPMD, STARPU_FORKJOIN };

enum starpu_task_status {
    STARPU_TASK_INIT = 0,
    STARPU_TASK_BLOCKED = 1,
    STARPU_TASK_RUNNING = 3,
    STARPU_TASK_FINISHED = 4
};

struct starpu_codelet {
    uint32_t where; /**< 0 for every kind of worker that has a function. */
    int (*can_execute)(unsigned workerid, struct starpu_task* task, unsigned nimpl); /**< Called at submission. */
    enum starpu_codelet_type type;
    int max_parallelism;
    starpu_cpu_func_t cpu_func; /**< Stands in for an empty `cpu_funcs`, and so on. */
    starpu_cuda_func_t cuda_func;
    starpu_opencl_func_t opencl_func;
    starpu_cpu_func_t cpu_funcs[STARPU_MAXIMPLEMENTATIONS];
    starpu_cuda_func_t cuda_funcs[STARPU_MAXIMPLEMENTATIONS];
    char cuda_flags[STARPU_MAXIMPLEMENTATIONS];
    starpu_cpu_func_t hip_funcs[STARPU_MAXIMPLEMENTATIONS]; /**< No worker runs these, as in a StarPU without HIP. */
    char hip_flags[STARPU_MAXIMPLEMENTATIONS];
    starpu_opencl_func_t opencl_funcs[STARPU_MAXIMPLEMENTATIONS];
    char opencl_flags[STARPU_MAXIMPLEMENTATIONS];
    const char* cpu_funcs_name[STARPU_MAXIMPLEMENTATIONS];
    int nbuffers;
    enum starpu_data_access_mode modes[STARPU_NMAXBUFS];
    enum starpu_data_access_mode* dyn_modes;
    /** Whether `nodes` counts. A task runs only on a worker whose own memory is the one that it names for each. */
    unsigned specific_nodes;
    int nodes[STARPU_NMAXBUFS];
    int* dyn_nodes;
    struct starpu_perfmodel* model;
    struct starpu_perfmodel* energy_model; /**< A hint. */
    const char* name;
    unsigned color;               /**< A hint. */
    void (*callback_func)(void*); /**< For the tasks that have none of their own. */
    int checked;                  /**< Yoke leaves it alone. */
};

/** Does nothing, on any worker. */
extern struct starpu_codelet starpu_codelet_nop;

struct starpu_data_descr {
    starpu_data_handle_t handle;
    enum starpu_data_access_mode mode;
};

struct starpu_task {
    const char* name;
    struct starpu_codelet* cl;         /**< Null for a task that only orders others. */
    int32_t where;                     /**< -1 to follow the codelet. */
    int nbuffers;                      /**< With `STARPU_VARIABLE_NBUFFERS`. */
    starpu_data_handle_t* dyn_handles; /**< Replaces `handles`, and is freed with the task; so is `dyn_modes`. */
    enum starpu_data_access_mode* dyn_modes;
    starpu_data_handle_t handles[STARPU_NMAXBUFS];
    enum starpu_data_access_mode modes[STARPU_NMAXBUFS];
    void* cl_arg;
    size_t cl_arg_size;
    void (*epilogue_callback_func)(void*);
    void* epilogue_callback_arg;
    void (*callback_func)(void*);
    void* callback_arg;
    void (*prologue_callback_func)(void*); /**< Both prologues run on the worker, just before the codelet. */
    void* prologue_callback_arg;
    void (*prologue_callback_pop_func)(void*);
    void* prologue_callback_pop_arg;
    starpu_tag_t tag_id;
    unsigned cl_arg_free : 1; /**< Whether that argument is passed to `free` with the task, and so on. */
    unsigned callback_arg_free : 1;
    unsigned epilogue_callback_arg_free : 1;
    unsigned prologue_callback_arg_free : 1;
    unsigned prologue_callback_pop_arg_free : 1;
    unsigned use_tag : 1;
    unsigned sequential_consistency : 1;
    unsigned synchronous : 1;
    unsigned execute_on_a_specific_worker : 1;
    unsigned detach : 1;     /**< Nobody will call `starpu_task_wait`. */
    unsigned destroy : 1;    /**< It is freed when it is over, or has been waited for. */
    unsigned regenerate : 1; /**< It is submitted again each time that it ends. */
    unsigned workerid;
    int priority;
    enum starpu_task_status status;
    unsigned color; /**< A hint. */
    unsigned sched_ctx;
    unsigned possibly_parallel;                        /**< A hint. */
    struct starpu_profiling_task_info* profiling_info; /**< Made at submission while profiling is on. */
    double flops;
    struct starpu_task* prev; /**< For `starpu_task_list`. */
    struct starpu_task* next;
    void* starpu_private;
    void* sched_data;
    void* yoke_block; /**< Private. */
};

#define STARPU_TASK_INITIALIZER                                                                                        \
    { .where = -1, .sequential_consistency = 1, .detach = 1 }

#define STARPU_TASK_GET_NBUFFERS(task)                                                                                 \
    ((unsigned)((task)->cl->nbuffers != STARPU_VARIABLE_NBUFFERS ? (task)->cl->nbuffers : (task)->nbuffers))
#define STARPU_TASK_GET_HANDLES(task) ((task)->dyn_handles ? (task)->dyn_handles : (task)->handles)
#define STARPU_TASK_GET_HANDLE(task, i) (STARPU_TASK_GET_HANDLES(task)[i])
#define STARPU_TASK_SET_HANDLE(task, handle, i) ((void)(STARPU_TASK_GET_HANDLE(task, i) = (handle)))

#define YOKE_STARPU_MODES(owner) ((owner)->dyn_modes ? (owner)->dyn_modes : (owner)->modes)
#define STARPU_CODELET_GET_MODE(codelet, i) (YOKE_STARPU_MODES(codelet)[i])
#define STARPU_CODELET_SET_MODE(codelet, mode, i) ((void)(YOKE_STARPU_MODES(codelet)[i] = (mode)))
#define STARPU_TASK_GET_MODE(task, i)                                                                                  \
    ((task)->dyn_modes || (task)->cl->nbuffers == STARPU_VARIABLE_NBUFFERS ? YOKE_STARPU_MODES(task)[i]                \
                                                                           : YOKE_STARPU_MODES((task)->cl)[i])
#define STARPU_TASK_SET_MODE(task, mode, i) ((void)(YOKE_STARPU_MODES(task)[i] = (mode)))

void starpu_codelet_init(struct starpu_codelet* cl);

/** A task that is detached, and destroyed when it is over. */
struct starpu_task* starpu_task_create(void);
void starpu_task_destroy(struct starpu_task* task);
/** For a task in the program's own memory, which `starpu_task_clean` ends. */
void starpu_task_init(struct starpu_task* task);
void starpu_task_clean(struct starpu_task* task);

/** Gives `-ENODEV` if no worker can run it. A task that is refused stays the caller's. */
int starpu_task_submit(struct starpu_task* task);

/** @name Waiting
 * These give `-EDEADLK` inside a task or callback, and `-EIO` if a task failed.
 * @{ */
int starpu_task_wait(struct starpu_task* task);
int starpu_task_wait_array(struct starpu_task** tasks, unsigned count);
int starpu_task_wait_for_all(void);
/** @} */
int starpu_task_finished(struct starpu_task* task);

/** The tasks that are not over, with the steps that Yoke has added. */
int starpu_task_nsubmitted(void);
/** Sets Yoke's window; -1 restores the default. */
void starpu_set_limit_max_submitted_tasks(int limit);
/** A hint: submission resumes when the window is half empty. */
void starpu_set_limit_min_submitted_tasks(int limit);

/** The task whose codelet or callback is calling, or null. */
struct starpu_task* starpu_task_get_current(void);
int starpu_task_get_current_data_node(unsigned buffer);
const char* starpu_task_get_name(struct starpu_task* task);

/** Hints for traces. */
void starpu_iteration_push(unsigned long iteration);
void starpu_iteration_pop(void);

YOKE_STARPU_END

/* NOLINTEND(modernize-*) */
