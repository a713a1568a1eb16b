#pragma once

/** @file
 * Priorities, and simple scheduling policies. A policy serves all scheduling contexts, and is told that its own is 0.
 */

#include <starpu_task.h>

YOKE_STARPU_BEGIN

/** Every `int` is a priority. */
int starpu_sched_get_min_priority(void);
int starpu_sched_get_max_priority(void);
#define STARPU_MIN_PRIO (starpu_sched_get_min_priority())
#define STARPU_MAX_PRIO (starpu_sched_get_max_priority())
#define STARPU_DEFAULT_PRIO 0

enum starpu_worker_collection_type { STARPU_WORKER_TREE, STARPU_WORKER_LIST };

/** Yoke calls one of these at a time. None may block or submit tasks. */
struct starpu_sched_policy {
    void (*init_sched)(unsigned sched_ctx_id);
    void (*deinit_sched)(unsigned sched_ctx_id);
    /** Takes a task that is ready. Workers are woken afterwards. */
    int (*push_task)(struct starpu_task* task);
    /** Gives a task, or null, to the worker that `starpu_worker_get_id` names. */
    struct starpu_task* (*pop_task)(unsigned sched_ctx_id);
    void (*do_schedule)(unsigned sched_ctx_id);
    void (*add_workers)(unsigned sched_ctx_id, int* workerids, unsigned nworkers);
    void (*remove_workers)(unsigned sched_ctx_id, int* workerids, unsigned nworkers);
    const char* policy_name;
    const char* policy_description;
    enum starpu_worker_collection_type worker_type; /**< A hint. */
};

/** Calls the custom policy's `do_schedule`, as `starpu_task_wait_for_all` also does. */
void starpu_do_schedule(void);

/** @name For a policy's own functions
 * @{ */
void starpu_sched_ctx_set_policy_data(unsigned sched_ctx_id, void* data);
void* starpu_sched_ctx_get_policy_data(unsigned sched_ctx_id);
int starpu_worker_can_execute_task(unsigned workerid, struct starpu_task* task, unsigned nimpl);
/** Gives a task to one worker, behind its others or, if `prio` is not 0, ahead of them. */
int starpu_push_local_task(int workerid, struct starpu_task* task, int prio);
/** A hint for traces. */
int starpu_push_task_end(struct starpu_task* task);
int starpu_wake_worker_relax_light(int workerid);

struct starpu_sched_ctx_iterator {
    int cursor;
};

struct starpu_worker_collection {
    int* workerids;
    unsigned nworkers;
    unsigned (*has_next)(struct starpu_worker_collection* workers, struct starpu_sched_ctx_iterator* iterator);
    int (*get_next)(struct starpu_worker_collection* workers, struct starpu_sched_ctx_iterator* iterator);
    void (*init_iterator)(struct starpu_worker_collection* workers, struct starpu_sched_ctx_iterator* iterator);
};
struct starpu_worker_collection* starpu_sched_ctx_get_worker_collection(unsigned sched_ctx_id);
/** @} */

/** Links tasks through their `prev` and `next`. Popping an empty list gives null. */
struct starpu_task_list {
    struct starpu_task* head;
    struct starpu_task* tail;
};
void starpu_task_list_init(struct starpu_task_list* list);
int starpu_task_list_empty(const struct starpu_task_list* list);
void starpu_task_list_push_front(struct starpu_task_list* list, struct starpu_task* task);
void starpu_task_list_push_back(struct starpu_task_list* list, struct starpu_task* task);
struct starpu_task* starpu_task_list_pop_front(struct starpu_task_list* list);
struct starpu_task* starpu_task_list_pop_back(struct starpu_task_list* list);
void starpu_task_list_erase(struct starpu_task_list* list, struct starpu_task* task);
struct starpu_task* starpu_task_list_begin(const struct starpu_task_list* list);
struct starpu_task* starpu_task_list_end(const struct starpu_task_list* list);
struct starpu_task* starpu_task_list_next(const struct starpu_task* task);

YOKE_STARPU_END
