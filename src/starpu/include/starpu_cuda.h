#pragma once

/** @file
 * For CUDA functions. It is empty in a build without CUDA. */

#include <starpu_util.h>

#ifdef STARPU_USE_CUDA
#include <cuda.h>
#include <cuda_runtime.h>

YOKE_STARPU_BEGIN

/** The calling task's stream, which may differ from one task to the next. Outside a task, the default stream. */
cudaStream_t starpu_cuda_get_local_stream(void);
const struct cudaDeviceProp* starpu_cuda_get_device_properties(unsigned workerid);

YOKE_STARPU_END

#define STARPU_CUDA_REPORT_ERROR(status)                                                                               \
    yoke_starpu_abort(__FILE__, __LINE__, "CUDA error", "%s", cudaGetErrorString((cudaError_t)(status)))
#define STARPU_CUBLAS_REPORT_ERROR(status) yoke_starpu_abort(__FILE__, __LINE__, "cuBLAS error", "%d", (int)(status))
#endif
