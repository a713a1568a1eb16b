#pragma once

/** @file
 * Describing a task in one call. Its arguments are access modes, each with its handle, and the keys below, each with
 * its values; 0 ends them. A pointer that follows an `ARG` or `ARGS` key is freed with the task, unless the key says
 * `NFREE`. */

#include <starpu_task.h>

#define STARPU_MODE_SHIFT 17
#define STARPU_VALUE                                                                                                   \
    (1 << STARPU_MODE_SHIFT) /**< `void*`, `size_t`: bytes to copy, for `starpu_codelet_unpack_args`                   \
                              */
#define STARPU_CALLBACK (2 << STARPU_MODE_SHIFT)          /**< A function */
#define STARPU_CALLBACK_WITH_ARG (3 << STARPU_MODE_SHIFT) /**< A function and a `void*` */
#define STARPU_CALLBACK_ARG (4 << STARPU_MODE_SHIFT)      /**< `void*` */
#define STARPU_PRIORITY (5 << STARPU_MODE_SHIFT)          /**< `int` */
#define STARPU_EXECUTE_ON_NODE (6 << STARPU_MODE_SHIFT)   /**< `int`: a rank, for MPI */
#define STARPU_EXECUTE_ON_DATA (7 << STARPU_MODE_SHIFT)   /**< A handle, whose rank runs the task, for MPI */
#define STARPU_DATA_ARRAY (8 << STARPU_MODE_SHIFT)      /**< Handles and an `int` count; the modes are the codelet's */
#define STARPU_DATA_MODE_ARRAY (9 << STARPU_MODE_SHIFT) /**< `struct starpu_data_descr*`, `int` */
#define STARPU_TAG (10 << STARPU_MODE_SHIFT)            /**< `starpu_tag_t` */
#define STARPU_FLOPS (12 << STARPU_MODE_SHIFT)          /**< `double` */
#define STARPU_SCHED_CTX (13 << STARPU_MODE_SHIFT)      /**< `unsigned` */
#define STARPU_PROLOGUE_CALLBACK (14 << STARPU_MODE_SHIFT)
#define STARPU_PROLOGUE_CALLBACK_ARG (15 << STARPU_MODE_SHIFT)
#define STARPU_PROLOGUE_CALLBACK_POP (16 << STARPU_MODE_SHIFT)
#define STARPU_PROLOGUE_CALLBACK_POP_ARG (17 << STARPU_MODE_SHIFT)
#define STARPU_EXECUTE_ON_WORKER (18 << STARPU_MODE_SHIFT) /**< `int`, or -1 for any */
#define STARPU_EXECUTE_WHERE (19 << STARPU_MODE_SHIFT)     /**< `unsigned long long` */
#define STARPU_TAG_ONLY (20 << STARPU_MODE_SHIFT)          /**< `starpu_tag_t`: a label, which nothing can wait for */
#define STARPU_POSSIBLY_PARALLEL (21 << STARPU_MODE_SHIFT) /**< `unsigned` */
#define STARPU_NAME (24 << STARPU_MODE_SHIFT)              /**< `const char*` */
#define STARPU_CL_ARGS (25 << STARPU_MODE_SHIFT)           /**< `void*`, `size_t`: in place of any `STARPU_VALUE` */
#define STARPU_CL_ARGS_NFREE (26 << STARPU_MODE_SHIFT)
#define STARPU_TASK_DEPS_ARRAY (27 << STARPU_MODE_SHIFT)        /**< `unsigned`, `struct starpu_task**` */
#define STARPU_TASK_COLOR (28 << STARPU_MODE_SHIFT)             /**< `int` */
#define STARPU_TASK_SYNCHRONOUS (30 << STARPU_MODE_SHIFT)       /**< `int` */
#define STARPU_SEQUENTIAL_CONSISTENCY (34 << STARPU_MODE_SHIFT) /**< `unsigned` */
#define STARPU_CALLBACK_ARG_NFREE (37 << STARPU_MODE_SHIFT)
#define STARPU_CALLBACK_WITH_ARG_NFREE (38 << STARPU_MODE_SHIFT)
#define STARPU_PROLOGUE_CALLBACK_ARG_NFREE (39 << STARPU_MODE_SHIFT)
#define STARPU_PROLOGUE_CALLBACK_POP_ARG_NFREE (40 << STARPU_MODE_SHIFT)
#define STARPU_TASK_SCHED_DATA (41 << STARPU_MODE_SHIFT) /**< `void*` */
#define STARPU_EPILOGUE_CALLBACK (45 << STARPU_MODE_SHIFT)
#define STARPU_EPILOGUE_CALLBACK_ARG (46 << STARPU_MODE_SHIFT)

YOKE_STARPU_BEGIN

int starpu_task_insert(struct starpu_codelet* cl, ...);
int starpu_insert_task(struct starpu_codelet* cl, ...);
/** Makes the task without submitting it. Gives null if the arguments are wrong. */
struct starpu_task* starpu_task_build(struct starpu_codelet* cl, ...);
int starpu_task_set(struct starpu_task* task, struct starpu_codelet* cl, ...);

/** Packs `STARPU_VALUE` arguments into memory from `malloc`. */
void starpu_codelet_pack_args(void** cl_arg, size_t* cl_arg_size, ...);
/** Copies each value to the next pointer, until there is no value left or the pointer is null. */
void starpu_codelet_unpack_args(void* cl_arg, ...);

YOKE_STARPU_END
