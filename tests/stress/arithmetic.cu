#include "arithmetic.hpp"

#include <yoke/cuda.hpp>

namespace yoke::test {
namespace {

constexpr unsigned warp_size = 32;

__global__ void run_job(Job job) {
    const Lane lane{threadIdx.x, warp_size};
    Word digest = read_inputs(job, lane);
    for (int distance = 1; distance < warpSize; distance *= 2) digest += __shfl_xor_sync(~0U, digest, distance);
    __syncwarp();
    write_outputs(job, digest, lane);
}

} // namespace

void run_on_gpu(const Job& job, cuda::Context& gpu) {
    if (job.salt % 4 != 0) return gpu.launch(run_job, {1, warp_size}, job);
    run_job<<<1, warp_size, 0, gpu.stream()>>>(job);
}

} // namespace yoke::test
