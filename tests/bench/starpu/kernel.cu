#include "kernel.hpp"

namespace {
__global__ void add(long* counter, long step) {
    *counter += step;
}
} // namespace

void add_on_gpu(long* counter, long step, cudaStream_t stream) {
    add<<<1, 1, 0, stream>>>(counter, step);
}
