#pragma once

/** @file
 * StarPU 1.4's C API on Yoke. docs/starpu.md says what is there and what differs.
 *
 * A function that returns a status gives 0 or a negated errno value. One that cannot return a status reports misuse
 * on stderr and aborts. */

#include <starpu_bound.h>
#include <starpu_cublas.h>
#include <starpu_cuda.h>
#include <starpu_data.h>
#include <starpu_data_filters.h>
#include <starpu_data_interfaces.h>
#include <starpu_disk.h>
#include <starpu_fxt.h>
#include <starpu_helper.h>
#include <starpu_opencl.h>
#include <starpu_perfmodel.h>
#include <starpu_profiling.h>
#include <starpu_sched_ctx.h>
#include <starpu_scheduler.h>
#include <starpu_stdlib.h>
#include <starpu_task.h>
#include <starpu_task_dep.h>
#include <starpu_task_util.h>
#include <starpu_thread.h>
#include <starpu_util.h>
#include <starpu_worker.h>

YOKE_STARPU_BEGIN

/** Fill it with `starpu_conf_init` first. A count of -1 leaves the choice to Yoke. */
struct starpu_conf {
    int magic;
    int will_use_mpi;
    const char* sched_policy_name;
    struct starpu_sched_policy* sched_policy;
    int precedence_over_environment_variables;
    int ncpus;
    int reserve_ncpus;
    int ncuda;
    int nhip; /**< Upper limits, as are the other counts of devices; Yoke has no such workers. */
    int nopencl;
    int nmax_fpga;
    int nmpi_ms;
    int ntcpip_ms;
    unsigned use_explicit_workers_bindid; /**< A hint, which Yoke ignores. */
    unsigned workers_bindid[STARPU_NMAXWORKERS];
    unsigned use_explicit_workers_cuda_gpuid; /**< Whether to use the first `ncuda` GPUs of the list below. */
    unsigned workers_cuda_gpuid[STARPU_NMAXWORKERS];
    int bus_calibrate; /**< A hint, as is `calibrate`: Yoke always refines its models. */
    int calibrate;
};

int starpu_conf_init(struct starpu_conf* conf);
int starpu_conf_noworker(struct starpu_conf* conf);

/** Starts the runtime; `conf` may be null. Calls nest, and the last `starpu_shutdown` stops it. */
int starpu_init(struct starpu_conf* conf);
int starpu_initialize(struct starpu_conf* conf, int* argc, char*** argv);
int starpu_is_initialized(void);
void starpu_shutdown(void);

void starpu_pause(void);
void starpu_resume(void);

void starpu_topology_print(FILE* output);
void starpu_get_version(int* major, int* minor, int* release);

YOKE_STARPU_END
