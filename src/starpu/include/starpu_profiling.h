#pragma once

/** @file
 * Times of tasks and workers, and counts of transfers. A task on a device lasts from its launch until its end is seen.
 */

#include <starpu_util.h>

#include <pthread.h> /* defines struct timespec in strict C99 too */

#define STARPU_PROFILING_DISABLE 0
#define STARPU_PROFILING_ENABLE 1

YOKE_STARPU_BEGIN

/** Times count from the same moment as `starpu_timing_now`. */
struct starpu_profiling_task_info {
    struct timespec submit_time;
    struct timespec start_time;
    struct timespec end_time;
    int workerid;
};

struct starpu_profiling_worker_info {
    struct timespec start_time;
    struct timespec total_time;
    struct timespec executing_time;
    struct timespec sleeping_time; /**< The rest of the total. */
    int executed_tasks;
    double flops;
};

struct starpu_profiling_bus_info {
    struct timespec start_time;
    struct timespec total_time;
    long long transferred_bytes;
    int transfer_count;
};

/** Resets all counters, as does enabling. */
void starpu_profiling_init(void);
/** Gives the previous status. */
int starpu_profiling_status_set(int status);
int starpu_profiling_status_get(void);

/** Reading a worker's or a bus's counters resets them. */
int starpu_profiling_worker_get_info(int workerid, struct starpu_profiling_worker_info* info);
int starpu_bus_get_profiling_info(int busid, struct starpu_profiling_bus_info* info);
/** There is a bus from each memory node to each other one. */
int starpu_bus_get_count(void);
int starpu_bus_get_src(int busid);
int starpu_bus_get_dst(int busid);
/** Prints on stderr, if `STARPU_BUS_STATS` is set. */
void starpu_profiling_bus_helper_display_summary(void);

double starpu_timing_timespec_to_us(struct timespec* time);
double starpu_timing_timespec_delay_us(struct timespec* start, struct timespec* end);

YOKE_STARPU_END
