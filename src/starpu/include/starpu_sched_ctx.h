#pragma once

/** @file
 * A scheduling context is a set of workers that its tasks are kept to. Context 0 has them all, and all contexts share
 * the runtime's policy. */

#include <starpu_task.h>

/** Hints that may follow the name, each with its value. */
#define STARPU_SCHED_CTX_POLICY_NAME (1 << 16)
#define STARPU_SCHED_CTX_POLICY_MIN_PRIO (3 << 16)
#define STARPU_SCHED_CTX_POLICY_MAX_PRIO (4 << 16)

YOKE_STARPU_BEGIN

/** A count of -1 means all workers. */
unsigned starpu_sched_ctx_create(int* workerids, int nworkers, const char* name, ...);
/** Waits for all tasks, and adds the context's workers to its inheritor. */
void starpu_sched_ctx_delete(unsigned sched_ctx_id);
void starpu_sched_ctx_set_inheritor(unsigned sched_ctx_id, unsigned inheritor);
/** Sets the context of the tasks that this thread submits with a `sched_ctx` of 0. */
void starpu_sched_ctx_set_context(unsigned* sched_ctx_id);

YOKE_STARPU_END
