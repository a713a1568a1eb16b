#pragma once

#include <starpu_util.h>

YOKE_STARPU_BEGIN

/** Starts cuBLAS now, so that no task has to. Until the shutdown, its legacy API is bound to each task's stream. */
void starpu_cublas_init(void);
void starpu_cublas_shutdown(void);
/** Binds cuBLAS's legacy API to the calling task's stream. */
void starpu_cublas_set_stream(void);

/** There is no HIP worker to prepare. */
void starpu_hipblas_init(void);
void starpu_hipblas_shutdown(void);

YOKE_STARPU_END
