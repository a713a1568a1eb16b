#pragma once

#include <cuda_runtime_api.h>

/// Launches one thread that adds `step` to the counter.
void add_on_gpu(long* counter, long step, cudaStream_t stream);
