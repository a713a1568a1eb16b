#pragma once
/* NOLINTBEGIN(modernize-*): this is C */

/** @file
 * Predicting a task's duration, in microseconds. Yoke's own cost model serves every type that is based on timings. */

#include <starpu_task.h>

YOKE_STARPU_BEGIN

struct starpu_perfmodel_device {
    enum starpu_worker_archtype type;
    int devid;
    int ncores;
};

struct starpu_perfmodel_arch {
    int ndevices;
    struct starpu_perfmodel_device* devices;
};

typedef double (*starpu_perfmodel_per_arch_cost_function)(struct starpu_task* task, struct starpu_perfmodel_arch* arch,
                                                          unsigned nimpl);

struct starpu_perfmodel_per_arch {
    starpu_perfmodel_per_arch_cost_function cost_function;
};

enum starpu_perfmodel_type {
    STARPU_PERFMODEL_INVALID,
    STARPU_PER_WORKER, /**< `worker_cost_function` */
    STARPU_PER_ARCH,   /**< `arch_cost_function`, or else one function for each type of worker */
    STARPU_COMMON,     /**< `cost_function` for a CPU core, scaled by each worker's speed */
    STARPU_HISTORY_BASED,
    STARPU_REGRESSION_BASED,
    STARPU_NL_REGRESSION_BASED
};

/** The cost functions are called at submission, for implementation 0. */
struct starpu_perfmodel {
    enum starpu_perfmodel_type type;
    double (*cost_function)(struct starpu_task* task, unsigned nimpl);
    starpu_perfmodel_per_arch_cost_function arch_cost_function;
    double (*worker_cost_function)(struct starpu_task* task, unsigned workerid, unsigned nimpl);
    size_t (*size_base)(struct starpu_task* task, unsigned nimpl); /**< A hint, as are `footprint` and `path`. */
    uint32_t (*footprint)(struct starpu_task* task);
    const char* symbol; /**< The name under which timings are kept. */
    char* path;
    struct starpu_perfmodel_per_arch yoke_per_arch[STARPU_NARCH][STARPU_MAXIMPLEMENTATIONS]; /**< Private. */
};

extern struct starpu_perfmodel starpu_perfmodel_nop;

/** Forgets the functions for each type of worker. */
void starpu_perfmodel_init(struct starpu_perfmodel* model);
/** The variable arguments are a worker type, a device, a count of cores, and -1. Only the type counts. */
struct starpu_perfmodel_per_arch* starpu_perfmodel_get_model_per_devices(struct starpu_perfmodel* model, int impl, ...);
int starpu_perfmodel_set_per_devices_cost_function(struct starpu_perfmodel* model, int impl,
                                                   starpu_perfmodel_per_arch_cost_function function, ...);

YOKE_STARPU_END

/* NOLINTEND(modernize-*) */
