#pragma once

/** @file
 * Workers and memory nodes. CPU workers come first, and each device is one worker with one node. */

#include <starpu_util.h>

#include <hwloc.h>

YOKE_STARPU_BEGIN

enum starpu_node_kind {
    STARPU_UNUSED = 0,
    STARPU_CPU_RAM = 1,
    STARPU_CUDA_RAM = 2,
    STARPU_OPENCL_RAM = 3,
    STARPU_DISK_RAM = 5
};

enum starpu_worker_archtype {
    STARPU_CPU_WORKER = 0,
    STARPU_CUDA_WORKER = 1,
    STARPU_OPENCL_WORKER = 2,
    STARPU_NARCH = 3,
    STARPU_ANY_WORKER = 255
};

unsigned starpu_worker_get_count(void);
unsigned starpu_cpu_worker_get_count(void);
unsigned starpu_cuda_worker_get_count(void);
unsigned starpu_opencl_worker_get_count(void);
/** Both are always 0. */
unsigned starpu_hip_worker_get_count(void);
unsigned starpu_mpi_ms_worker_get_count(void);
int starpu_worker_get_count_by_type(enum starpu_worker_archtype type);
/** Gives their number, or `-ERANGE` if they do not fit. */
unsigned starpu_worker_get_ids_by_type(enum starpu_worker_archtype type, int* workerids, unsigned maxsize);
/** Gives -1 if there is no such worker. */
int starpu_worker_get_by_type(enum starpu_worker_archtype type, int num);
int starpu_worker_get_by_devid(enum starpu_worker_archtype type, int devid);
int starpu_worker_get_stream_workerids(unsigned devid, int* workerids, enum starpu_worker_archtype type);

/** The worker that is running the caller, or -1. */
int starpu_worker_get_id(void);
/** Aborts in place of giving -1. */
unsigned starpu_worker_get_id_check(void);
enum starpu_worker_archtype starpu_worker_get_type(int id);
int starpu_worker_get_devid(int id);
void starpu_worker_get_name(int id, char* name, size_t size);
void starpu_worker_display_names(FILE* output, enum starpu_worker_archtype type);
/** The cores that the worker may run on. Free it with `hwloc_bitmap_free`. */
hwloc_cpuset_t starpu_worker_get_hwloc_cpuset(int id);

/** Always 1 and 0. */
int starpu_combined_worker_get_size(void);
int starpu_combined_worker_get_rank(void);

unsigned starpu_worker_get_memory_node(unsigned id);
unsigned starpu_worker_get_local_memory_node(void);
unsigned starpu_memory_nodes_get_count(void);
enum starpu_node_kind starpu_node_get_kind(unsigned node);
int starpu_memory_node_get_name(unsigned node, char* name, size_t size);

YOKE_STARPU_END
