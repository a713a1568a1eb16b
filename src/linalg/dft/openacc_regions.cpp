#include "openacc_regions.hpp"

#include <openacc.h>

namespace yoke::linalg::openacc {
namespace {

constexpr int queue = 0x796f; // unlikely to be one of the program's own
constexpr int threads_per_gang = 128;

// A device has only the functions that are marked as routines, so all that these call is inlined.
#pragma acc routine seq
[[gnu::flatten]] void output(std::size_t i, std::uint64_t n, std::uint64_t first, bool backward, const float* x,
                             float* y) {
    DftBody<float>{}(i, {n, first, backward}, x, y);
}

#pragma acc routine seq
[[gnu::flatten]] void output(std::size_t i, std::uint64_t n, std::uint64_t first, bool backward, const double* x,
                             double* y) {
    DftBody<double>{}(i, {n, first, backward}, x, y);
}

bool regions_run_on_gpu() {
    int on_gpu = 0;
#pragma acc parallel num_gangs(1) copy(on_gpu)
    on_gpu = __builtin_acc_on_device(acc_device_nvidia);
    return on_gpu != 0;
}

} // namespace

bool select_gpu(int ordinal) {
    // A worker's thread keeps to one GPU.
    thread_local int proven = -1;
    if (ordinal >= acc_get_num_devices(acc_device_nvidia)) return false;
    acc_set_device_num(ordinal, acc_device_nvidia);
    if (proven != ordinal && regions_run_on_gpu()) proven = ordinal;
    return proven == ordinal;
}

void* stream() {
    // A queue gets its stream when it is first used.
    if (acc_get_cuda_stream(queue) == nullptr) {
#pragma acc parallel num_gangs(1) async(queue)
        {}
    }
    return acc_get_cuda_stream(queue);
}

template <class R>
void transform(DftBlock block, std::size_t count, const R* x, R* y) {
    // Scalars go with the launch; a struct would be copied to the device and back.
    const std::uint64_t n = block.n;
    const std::uint64_t first = block.first;
    const bool backward = block.backward;
    const auto gangs = static_cast<int>((count - 1) / threads_per_gang + 1);
#pragma acc parallel loop gang vector num_gangs(gangs) vector_length(threads_per_gang) deviceptr(x, y) async(queue)
    for (std::size_t i = 0; i < count; ++i) output(i, n, first, backward, x, y);
}

template void transform(DftBlock, std::size_t, const float*, float*);
template void transform(DftBlock, std::size_t, const double*, double*);

} // namespace yoke::linalg::openacc
