#pragma once

#include <starpu_cublas.h>

#ifdef STARPU_USE_CUDA
#include <cublas_v2.h>

YOKE_STARPU_BEGIN
/** Bound to the calling task's stream, or outside a task to the default one. Null if there is no GPU. */
cublasHandle_t starpu_cublas_get_local_handle(void);
YOKE_STARPU_END
#endif
