#pragma once

#include <starpu_util.h>

YOKE_STARPU_BEGIN

/** Makes the cuBLAS handles now, so that no task has to. They last until `starpu_shutdown`. */
void starpu_cublas_init(void);
void starpu_cublas_shutdown(void);
/** Binds cuBLAS's legacy API to the calling task's stream. */
void starpu_cublas_set_stream(void);

/** There is no HIP worker to prepare. */
void starpu_hipblas_init(void);
void starpu_hipblas_shutdown(void);

YOKE_STARPU_END
