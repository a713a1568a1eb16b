#include "linalg/vector/cuda_support.cuh"
#include "linalg/vector/instantiate.hpp"
#include "linalg/vector/operations.hpp"

#include <cub/device/device_scan.cuh>

namespace yoke::linalg {
namespace {

/// With 32 bytes of each vector in flight for each thread, the memory is never idle.
template <class T>
constexpr int axpy_items = 32 / sizeof(T);

template <class T>
__global__ void axpy_kernel(T alpha, const T* x, T* y, std::size_t size) {
    const std::size_t first = std::size_t{blockIdx.x} * block_threads * axpy_items<T> + threadIdx.x;
    // All loads come before the first store, which the compiler cannot arrange, as x may be y.
    T results[axpy_items<T>];
    for (int item = 0; item < axpy_items<T>; ++item) {
        const std::size_t i = min(first + item * block_threads, size - 1);
        results[item] = times(alpha, x[i]) + y[i];
    }
    for (int item = 0; item < axpy_items<T>; ++item) {
        if (const std::size_t i = first + item * block_threads; i < size) y[i] = results[item];
    }
}

/// Signed and unsigned integers share their kernels, in the types that `atomicAdd` takes.
template <class T>
using Word = std::conditional_t<sizeof(T) == sizeof(unsigned), unsigned, unsigned long long>;

template <class T>
auto words(DevicePointer<T> pointer) {
    return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Word<T>, Word<T>>*>(pointer.data());
}

template <class T>
__global__ void total_kernel(const T* in, std::size_t size, T* total) {
    T sum = 0;
    for_own_indices(size, [&](std::size_t i) { sum += in[i]; });
    sum = block_sum(sum);
    if (threadIdx.x == 0) atomicAdd(total, sum);
}

/// A scan's initial value, which only the device can read.
template <class T>
struct InitialSum {
    __host__ __device__ operator T() const { return address ? *address : 0; }

    const T* address;
};

} // namespace

template <Number T>
void Kernel<Axpy<T>, cuda::Target>::operator()(cuda::Context& gpu, T alpha, DeviceSpan<const T> x,
                                               DeviceSpan<T> y) const {
    gpu.launch(axpy_kernel<Native<T>>, grid_for(y.size(), block_threads * axpy_items<T>), native(alpha),
               native(x.data()), native(y.data()), y.size());
}

template <class T>
void Kernel<Total<T>, cuda::Target>::operator()(cuda::Context& gpu, DeviceSpan<const T> in,
                                                DevicePointer<T> total) const {
    cuda::check(cudaMemsetAsync(total.data(), 0, sizeof(T), gpu.stream()));
    gpu.launch(total_kernel<Word<T>>, grid_for(in.size(), 16 * block_threads), words(in), in.size(), words(total));
}

template <class T>
void Kernel<Scan<T>, cuda::Target>::operator()(cuda::Context& gpu, DeviceSpan<const T> in, DeviceSpan<T> out,
                                               SumBefore<T, Space::device> before,
                                               SumAfter<T, Space::device> after) const {
    const InitialSum<Word<T>> initial{before.size() > 0 ? words(before[0]) : nullptr};
    std::size_t bytes = 0;
    const auto scan = [&](void* workspace) {
        cuda::check(cub::DeviceScan::InclusiveScanInit(workspace, bytes, words(in), words(out), ::cuda::std::plus<>{},
                                                       initial, in.size(), gpu.stream()));
    };
    scan(nullptr);
    scan(gpu.workspace(bytes));
    for (const DevicePointer<T> last : after) {
        cuda::check(cudaMemcpyAsync(last.data(), out.data() + out.size() - 1, sizeof(T), cudaMemcpyDeviceToDevice,
                                    gpu.stream()));
    }
}

YOKE_INSTANTIATE_FOR_NUMBERS(Axpy, cuda::Target);
YOKE_INSTANTIATE_FOR_INTEGERS(Total, cuda::Target);
YOKE_INSTANTIATE_FOR_INTEGERS(Scan, cuda::Target);

} // namespace yoke::linalg
