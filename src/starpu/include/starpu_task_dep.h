#pragma once

/** @file
 * Dependencies that the data does not show, and bundles. Declare them before submitting the task that waits. */

#include <starpu_task.h>

YOKE_STARPU_BEGIN

void starpu_task_declare_deps(struct starpu_task* task, unsigned ndeps, ...);
void starpu_task_declare_deps_array(struct starpu_task* task, unsigned ndeps, struct starpu_task* dependencies[]);

/** The variable arguments must have the type `starpu_tag_t`. */
void starpu_tag_declare_deps(starpu_tag_t id, unsigned ndeps, ...);
void starpu_tag_declare_deps_array(starpu_tag_t id, unsigned ndeps, starpu_tag_t* dependencies);
int starpu_tag_wait(starpu_tag_t id);
int starpu_tag_wait_array(unsigned ntags, starpu_tag_t* ids);
/** Marks the tag as done, with no task. */
void starpu_tag_notify_from_apps(starpu_tag_t id);
/** Makes a tag that is done undone, as submitting another task with it does. */
void starpu_tag_restart(starpu_tag_t id);
void starpu_tag_remove(starpu_tag_t id);
/** Submits an empty task with the tag `id`, which calls `callback` once the `dependencies` are done. */
void starpu_create_sync_task(starpu_tag_t id, unsigned ndeps, starpu_tag_t* dependencies, void (*callback)(void*),
                             void* callback_arg);

/** The tasks of a bundle run on one worker, once it is closed and all of them are submitted. */
void starpu_task_bundle_create(starpu_task_bundle_t* bundle);
/** Inserting and removing come before the task is submitted. */
int starpu_task_bundle_insert(starpu_task_bundle_t bundle, struct starpu_task* task);
int starpu_task_bundle_remove(starpu_task_bundle_t bundle, struct starpu_task* task);
/** Also frees it. */
void starpu_task_bundle_close(starpu_task_bundle_t bundle);

YOKE_STARPU_END
