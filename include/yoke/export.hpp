#pragma once

/// Marks what the shared libraries export; everything else is hidden.
#define YOKE_API __attribute__((visibility("default")))

/// Marks a function that CUDA kernels may call as well as the host.
#ifdef __CUDACC__
#define YOKE_HOST_DEVICE __host__ __device__
#else
#define YOKE_HOST_DEVICE
#endif
