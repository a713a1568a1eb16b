#pragma once

#include <starpu_util.h>

YOKE_STARPU_BEGIN
/** Makes the cuSOLVER handles now, so that no task has to. They last until `starpu_shutdown`. */
void starpu_cusolver_init(void);
void starpu_cusolver_shutdown(void);
YOKE_STARPU_END

#ifdef STARPU_USE_CUDA
#include <cusolverDn.h>

YOKE_STARPU_BEGIN
/** Bound to the calling task's stream, or outside a task to the default one. Null if there is no GPU. */
cusolverDnHandle_t starpu_cusolverDn_get_local_handle(void);
YOKE_STARPU_END

#define STARPU_CUSOLVER_REPORT_ERROR(status)                                                                           \
    yoke_starpu_abort(__FILE__, __LINE__, "cuSOLVER error", "%d", (int)(status))
#endif
