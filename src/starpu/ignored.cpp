// The calls that are only hints, and that Yoke has no use for.

#include <starpu.h>
#include <starpu_cusolver.h>

// Yoke switches between a parent and its children when a task needs it.
void starpu_data_partition_submit(starpu_data_handle_t, unsigned, starpu_data_handle_t*) {}
void starpu_data_partition_readonly_submit(starpu_data_handle_t, unsigned, starpu_data_handle_t*) {}
void starpu_data_partition_readwrite_upgrade_submit(starpu_data_handle_t, unsigned, starpu_data_handle_t*) {}
void starpu_data_partition_readonly_downgrade_submit(starpu_data_handle_t, unsigned, starpu_data_handle_t*) {}
void starpu_data_unpartition_submit(starpu_data_handle_t, unsigned, starpu_data_handle_t*, int) {}
void starpu_data_unpartition_readonly_submit(starpu_data_handle_t, unsigned, starpu_data_handle_t*, int) {}

// Submission resumes when the window is half empty.
void starpu_set_limit_min_submitted_tasks(int) {}

// The handles end with the runtime.
void starpu_cusolver_shutdown() {}

// There is no HIP worker.
void starpu_hipblas_init() {}
void starpu_hipblas_shutdown() {}

// These only annotate FxT traces.
void starpu_data_set_name(starpu_data_handle_t, const char*) {}
void starpu_data_set_coordinates(starpu_data_handle_t, unsigned, ...) {}
void starpu_interface_data_copy(unsigned, unsigned, size_t) {}
void starpu_iteration_push(unsigned long) {}
void starpu_iteration_pop() {}
int starpu_push_task_end(starpu_task*) {
    return 0;
}
