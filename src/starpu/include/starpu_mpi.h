#pragma once
/* NOLINTBEGIN(modernize-*): this is C */

/** @file
 * Tasks and messages across MPI ranks.
 *
 * A function that returns a status gives 0 or a negated `errno` value. One that has no status aborts with a message.
 * Messages can be posted from tasks and callbacks; tasks, fetches and reductions cannot. */

#include <starpu.h>

#ifndef STARPU_USE_MPI
#error "this build of Yoke has no MPI"
#endif

#include <mpi.h>

#define STARPU_HAVE_MPI_COMM_CREATE_GROUP 1

YOKE_STARPU_BEGIN

typedef int64_t starpu_mpi_tag_t;
typedef void* starpu_mpi_req;

/** @name Starting and stopping
 * @{ */

/** Collective. Starts the runtime too, on this rank's share of the host, unless `starpu_init` has started it. If
 * `initialize_mpi` is 0, the program's MPI must provide at least `MPI_THREAD_SERIALIZED`. */
int starpu_mpi_init_conf(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm, struct starpu_conf* conf);
int starpu_mpi_init_comm(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm);
int starpu_mpi_init(int* argc, char*** argv, int initialize_mpi);
/** Collective. Fails on every rank if one has an uncollected failure, or a message that nothing matches. */
int starpu_mpi_shutdown(void);
int starpu_mpi_shutdown_comm(MPI_Comm comm);

/** Ends the open reductions, and waits for this rank's tasks and messages on all communicators. */
int starpu_mpi_wait_for_all(MPI_Comm comm);
/** Waits for the other ranks, and not for tasks. */
int starpu_mpi_barrier(MPI_Comm comm);
/** @} */

/** @name Communicators
 * Any will do whose ranks are among those of the one that was given at the start.
 * @{ */

/** Needed to tell apart communicators with the same ranks. Those ranks register them in the same order. */
int starpu_mpi_comm_register(MPI_Comm comm);
int starpu_mpi_comm_size(MPI_Comm comm, int* size);
int starpu_mpi_comm_rank(MPI_Comm comm, int* rank);
int starpu_mpi_world_size(void);
int starpu_mpi_world_rank(void);

#define STARPU_MPI_TAG_UB MPI_TAG_UB
/** For `STARPU_MPI_TAG_UB`, `attribute_val` is an `int64_t**`. `flag` becomes 0 for any other key. */
int starpu_mpi_comm_get_attr(MPI_Comm comm, int keyval, void* attribute_val, int* flag);

/** Reserves the lowest free run of `nbtags` tags, and gives its first, or -1. */
int64_t starpu_mpi_tags_allocate(int64_t nbtags);
void starpu_mpi_tags_free(int64_t mintag);
/** @} */

/** @name Where data lives
 * @{ */

/** In place of a rank: each has its own value, and a task that writes it runs on all of them. */
#define STARPU_MPI_PER_NODE (-2)

/** Names the data's owner, and the tag that all ranks know it by. -1 leaves either as it is. */
void starpu_mpi_data_register_comm(starpu_data_handle_t handle, starpu_mpi_tag_t tag, int rank, MPI_Comm comm);
void starpu_mpi_data_set_tag(starpu_data_handle_t handle, starpu_mpi_tag_t tag);
/** Moves nothing, unlike `starpu_mpi_data_migrate`. */
void starpu_mpi_data_set_rank_comm(starpu_data_handle_t handle, int rank, MPI_Comm comm);
/** These give -1 for what has not been set. */
int starpu_mpi_data_get_rank(starpu_data_handle_t handle);
starpu_mpi_tag_t starpu_mpi_data_get_tag(starpu_data_handle_t handle);

#define starpu_mpi_data_register(handle, tag, rank) starpu_mpi_data_register_comm(handle, tag, rank, MPI_COMM_WORLD)
#define starpu_mpi_data_set_rank(handle, rank) starpu_mpi_data_set_rank_comm(handle, rank, MPI_COMM_WORLD)
#define starpu_data_set_rank starpu_mpi_data_set_rank
#define starpu_data_set_tag starpu_mpi_data_set_tag
#define starpu_data_get_rank starpu_mpi_data_get_rank
#define starpu_data_get_tag starpu_mpi_data_get_tag
/** @} */

/** @name Tasks
 * @{ */

/** As `starpu_task_insert`, on one rank: the one that `STARPU_EXECUTE_ON_NODE` or `STARPU_EXECUTE_ON_DATA` names, or
 * else the owner of all that it writes, or else the rank that leaves the fewest bytes to move.
 *
 * That rank, the owners of the operands, and the ranks with copies of what it writes must make the call. They may pass
 * null for data that does not concern them. If the task writes such data and names no rank, the result is `-EINVAL`. */
int starpu_mpi_task_insert(MPI_Comm comm, struct starpu_codelet* codelet, ...);
int starpu_mpi_insert_task(MPI_Comm comm, struct starpu_codelet* codelet, ...);

/** Has the owner combine what the ranks have accumulated. So does the next task that uses the data in another mode. */
int starpu_mpi_redux_data(MPI_Comm comm, starpu_data_handle_t handle);
int starpu_mpi_redux_data_prio(MPI_Comm comm, starpu_data_handle_t handle, int prio);
/** `arity` is a hint. */
int starpu_mpi_redux_data_tree(MPI_Comm comm, starpu_data_handle_t handle, int arity);
int starpu_mpi_redux_data_prio_tree(MPI_Comm comm, starpu_data_handle_t handle, int prio, int arity);
/** @} */

/** @name Moving data
 * @{ */

/** Brings the owner's value into the handle on `node`, and waits for it there. */
int starpu_mpi_get_data_on_node(MPI_Comm comm, starpu_data_handle_t handle, int node);
/** `callback` runs on `node` when the value arrives, and not at all if it was there. */
int starpu_mpi_get_data_on_node_detached(MPI_Comm comm, starpu_data_handle_t handle, int node, void (*callback)(void*),
                                         void* arg);
void starpu_mpi_get_data_on_all_nodes_detached(MPI_Comm comm, starpu_data_handle_t handle);
void starpu_mpi_data_migrate(MPI_Comm comm, starpu_data_handle_t handle, int new_rank);

/** Copies from the owner of `src` to that of `dst`, where `callback` then runs. */
int starpu_mpi_data_cpy(starpu_data_handle_t dst, starpu_data_handle_t src, MPI_Comm comm, int asynchronous,
                        void (*callback)(void*), void* callback_arg);
int starpu_mpi_data_cpy_priority(starpu_data_handle_t dst, starpu_data_handle_t src, MPI_Comm comm, int asynchronous,
                                 void (*callback)(void*), void* callback_arg, int priority);
/** @} */

/** @name Copies on other ranks
 * A copy is reused until the data is written or flushed. Its rank and the owner must make the same calls.
 * @{ */
int starpu_mpi_cache_is_enabled(void);
int starpu_mpi_cache_set(int enabled);
void starpu_mpi_cache_flush(MPI_Comm comm, starpu_data_handle_t handle);
void starpu_mpi_cache_flush_all_data(MPI_Comm comm);

/** Whether this rank has a copy, and on the owner, whether `dest` has one. */
int starpu_mpi_cached_receive(starpu_data_handle_t handle);
int starpu_mpi_cached_send(starpu_data_handle_t handle, int dest);
/** The same, and from now on there counts as being one. If the answer is 0, the program has to send it. */
int starpu_mpi_cached_receive_set(starpu_data_handle_t handle);
int starpu_mpi_cached_send_set(starpu_data_handle_t handle, int dest);
/** @} */

/** @name Messages
 * They take their place among the tasks on the handle. A receive names its source and its tag, and has the size of its
 * send. It never matches a transfer that Yoke has inferred. A status gets the source, the tag and the error.
 * @{ */
int starpu_mpi_send(starpu_data_handle_t handle, int dest, starpu_mpi_tag_t tag, MPI_Comm comm);
int starpu_mpi_send_prio(starpu_data_handle_t handle, int dest, starpu_mpi_tag_t tag, int prio, MPI_Comm comm);
int starpu_mpi_recv(starpu_data_handle_t handle, int source, starpu_mpi_tag_t tag, MPI_Comm comm, MPI_Status* status);
/** The priority of a receive is a hint. */
int starpu_mpi_recv_prio(starpu_data_handle_t handle, int source, starpu_mpi_tag_t tag, int prio, MPI_Comm comm,
                         MPI_Status* status);

int starpu_mpi_isend(starpu_data_handle_t handle, starpu_mpi_req* req, int dest, starpu_mpi_tag_t tag, MPI_Comm comm);
int starpu_mpi_isend_prio(starpu_data_handle_t handle, starpu_mpi_req* req, int dest, starpu_mpi_tag_t tag, int prio,
                          MPI_Comm comm);
/** A synchronous send does not end before its receive has begun. */
int starpu_mpi_issend(starpu_data_handle_t handle, starpu_mpi_req* req, int dest, starpu_mpi_tag_t tag, MPI_Comm comm);
int starpu_mpi_issend_prio(starpu_data_handle_t handle, starpu_mpi_req* req, int dest, starpu_mpi_tag_t tag, int prio,
                           MPI_Comm comm);
int starpu_mpi_irecv(starpu_data_handle_t handle, starpu_mpi_req* req, int source, starpu_mpi_tag_t tag, MPI_Comm comm);
/** These free a request that has ended, and make it null. */
int starpu_mpi_wait(starpu_mpi_req* req, MPI_Status* status);
int starpu_mpi_test(starpu_mpi_req* req, int* flag, MPI_Status* status);

/** `callback` may be null. It runs even if the message fails, which the next wait for all then reports. */
int starpu_mpi_isend_detached(starpu_data_handle_t handle, int dest, starpu_mpi_tag_t tag, MPI_Comm comm,
                              void (*callback)(void*), void* arg);
int starpu_mpi_isend_detached_prio(starpu_data_handle_t handle, int dest, starpu_mpi_tag_t tag, int prio, MPI_Comm comm,
                                   void (*callback)(void*), void* arg);
int starpu_mpi_issend_detached(starpu_data_handle_t handle, int dest, starpu_mpi_tag_t tag, MPI_Comm comm,
                               void (*callback)(void*), void* arg);
int starpu_mpi_issend_detached_prio(starpu_data_handle_t handle, int dest, starpu_mpi_tag_t tag, int prio,
                                    MPI_Comm comm, void (*callback)(void*), void* arg);
int starpu_mpi_irecv_detached(starpu_data_handle_t handle, int source, starpu_mpi_tag_t tag, MPI_Comm comm,
                              void (*callback)(void*), void* arg);
int starpu_mpi_irecv_detached_prio(starpu_data_handle_t handle, int source, starpu_mpi_tag_t tag, int prio,
                                   MPI_Comm comm, void (*callback)(void*), void* arg);

/** These notify the task tag `unlocked` when the message, or the last of the array, has ended. */
int starpu_mpi_isend_detached_unlock_tag(starpu_data_handle_t handle, int dest, starpu_mpi_tag_t tag, MPI_Comm comm,
                                         starpu_tag_t unlocked);
int starpu_mpi_isend_detached_unlock_tag_prio(starpu_data_handle_t handle, int dest, starpu_mpi_tag_t tag, int prio,
                                              MPI_Comm comm, starpu_tag_t unlocked);
int starpu_mpi_irecv_detached_unlock_tag(starpu_data_handle_t handle, int source, starpu_mpi_tag_t tag, MPI_Comm comm,
                                         starpu_tag_t unlocked);
int starpu_mpi_isend_array_detached_unlock_tag(unsigned count, starpu_data_handle_t* handles, int* dests,
                                               starpu_mpi_tag_t* tags, MPI_Comm* comms, starpu_tag_t unlocked);
int starpu_mpi_isend_array_detached_unlock_tag_prio(unsigned count, starpu_data_handle_t* handles, int* dests,
                                                    starpu_mpi_tag_t* tags, int* prios, MPI_Comm* comms,
                                                    starpu_tag_t unlocked);
int starpu_mpi_irecv_array_detached_unlock_tag(unsigned count, starpu_data_handle_t* handles, int* sources,
                                               starpu_mpi_tag_t* tags, MPI_Comm* comms, starpu_tag_t unlocked);
/** @} */

/** @name Custom interfaces
 * Their data travels as one element of the registered datatype, from the address that `to_pointer` gives. If there is
 * none, or allocating it does not give 0, it goes through `pack_data`; and without that, as its arrays.
 * @{ */
typedef int (*starpu_mpi_datatype_allocate_func_t)(starpu_data_handle_t, MPI_Datatype*);
typedef int (*starpu_mpi_datatype_node_allocate_func_t)(starpu_data_handle_t, unsigned node, MPI_Datatype*);
typedef void (*starpu_mpi_datatype_free_func_t)(MPI_Datatype*);

int starpu_mpi_interface_datatype_register(enum starpu_data_interface_id id,
                                           starpu_mpi_datatype_allocate_func_t allocate,
                                           starpu_mpi_datatype_free_func_t release);
int starpu_mpi_interface_datatype_node_register(enum starpu_data_interface_id id,
                                                starpu_mpi_datatype_node_allocate_func_t allocate,
                                                starpu_mpi_datatype_free_func_t release);
int starpu_mpi_interface_datatype_unregister(enum starpu_data_interface_id id);

/** The same, for the whole interface that `handle` has. */
int starpu_mpi_datatype_register(starpu_data_handle_t handle, starpu_mpi_datatype_allocate_func_t allocate,
                                 starpu_mpi_datatype_free_func_t release);
int starpu_mpi_datatype_node_register(starpu_data_handle_t handle, starpu_mpi_datatype_node_allocate_func_t allocate,
                                      starpu_mpi_datatype_free_func_t release);
int starpu_mpi_datatype_unregister(starpu_data_handle_t handle);
/** @} */

/** @name Broadcasts
 * Yoke does not merge the program's messages into broadcasts, so the first two are hints, and the last gives 0.
 * @{ */
void starpu_mpi_coop_sends_set_use(int use);
void starpu_mpi_coop_sends_data_handle_nb_sends(starpu_data_handle_t handle, int nb_sends);
int starpu_mpi_coop_sends_get_use(void);
/** @} */

/** @name Checkpoints
 * They are not supported, and `STARPU_USE_MPI_FT` is not defined. Programs that test for that at run time still name
 * these functions. A call draws a compiler warning, and prints an error and gives `-ENOSYS` if it is reached.
 * @{ */
#define YOKE_STARPU_NO_CHECKPOINTS __attribute__((warning("Yoke's StarPU layer has no checkpoints")))
typedef struct _starpu_mpi_checkpoint_template* starpu_mpi_checkpoint_template_t;

YOKE_STARPU_NO_CHECKPOINTS int starpu_mpi_checkpoint_init(void);
YOKE_STARPU_NO_CHECKPOINTS int starpu_mpi_checkpoint_shutdown(void);
YOKE_STARPU_NO_CHECKPOINTS int starpu_mpi_checkpoint_template_create(starpu_mpi_checkpoint_template_t* plan, int id,
                                                                     int domain);
YOKE_STARPU_NO_CHECKPOINTS int starpu_mpi_checkpoint_template_add_entry(starpu_mpi_checkpoint_template_t* plan, ...);
YOKE_STARPU_NO_CHECKPOINTS int starpu_mpi_checkpoint_template_freeze(starpu_mpi_checkpoint_template_t* plan);
YOKE_STARPU_NO_CHECKPOINTS int starpu_mpi_checkpoint_template_submit(starpu_mpi_checkpoint_template_t plan, int prio);
/** @} */

YOKE_STARPU_END
/* NOLINTEND(modernize-*) */
