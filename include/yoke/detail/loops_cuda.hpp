#pragma once

// The part of loops.hpp that only nvcc compiles.

#include <yoke/cuda.hpp>
#include <yoke/detail/loops.hpp>

#include <cub/block/block_reduce.cuh>

#include <typeinfo>

namespace yoke::loop::detail {

inline constexpr unsigned block_size = 256;

inline unsigned blocks_for(std::size_t count, std::size_t most) {
    return static_cast<unsigned>(std::clamp<std::size_t>(count / block_size + (count % block_size != 0), 1, most));
}

template <class Body, class... Args>
__global__ void for_each_kernel(Range range, Body body, Args... args) {
    const std::size_t stride = std::size_t{gridDim.x} * block_size;
    for (std::size_t at = std::size_t{blockIdx.x} * block_size + threadIdx.x; at < range.count; at += stride) {
        body(range.first + at, args...);
    }
}

/// Leaves one value for each block in `parts`.
template <class T, class Combine, class Body, class... Args>
__global__ void reduce_kernel(Range range, T* parts, T total, Combine combine, Body body, Args... args) {
    const std::size_t stride = std::size_t{gridDim.x} * block_size;
    for (std::size_t at = std::size_t{blockIdx.x} * block_size + threadIdx.x; at < range.count; at += stride) {
        const T value = body(range.first + at, args...);
        total = combine(total, value);
    }
    using Block = cub::BlockReduce<T, block_size>;
    __shared__ typename Block::TempStorage storage;
    total = Block{storage}.Reduce(total, combine);
    if (threadIdx.x == 0) parts[blockIdx.x] = total;
}

struct Load {
    template <class T>
    __device__ T operator()(std::size_t index, const T* values) const {
        return values[index];
    }
};

template <class Body, class... Args>
void launch(cuda::Context& gpu, const ForEach<Body>& loop, Args... args) {
    const Range range = loop.indices.range;
    gpu.launch(&for_each_kernel<Body, Args...>, {blocks_for(range.count, 1U << 30), block_size}, range, loop.body,
               args...);
}

/// Two passes rather than atomics, so that any type works and the result repeats.
template <class T, class Combine, class Body, class... Args>
void launch(cuda::Context& gpu, const Reduce<T, Combine, Body>& loop, T* result, Args... args) {
    const Range range = loop.indices.range;
    const unsigned blocks = blocks_for(range.count, 2048);
    T* parts = blocks == 1 ? result : static_cast<T*>(gpu.workspace(blocks * sizeof(T)));
    gpu.launch(&reduce_kernel<T, Combine, Body, Args...>, {blocks, block_size}, range, parts, loop.identity,
               loop.combine, loop.body, args...);
    if (blocks == 1) return;
    gpu.launch(&reduce_kernel<T, Combine, Load, T*>, {1, block_size}, Range{0, blocks}, result, loop.identity,
               loop.combine, Load{}, parts);
}

template <class Loop>
struct OnGpu {
    Loop loop;

    template <class... Args>
    void operator()(cuda::Context& gpu, Args&&... args) const {
        launch(gpu, loop, portable(std::forward<Args>(args))...);
    }
};

struct CudaLauncher {
    /// A team cannot move to a device, so where a GPU may run the loop, the choice is between it and one core.
    template <class Loop, class... Args>
    static void submit(Runtime& rt, Loop loop, Args&&... args) {
        const bool on_gpu = count_workers(rt, cuda::kind) > 0 && open_to(cuda::kind, args...);
        if (!on_gpu && HostLauncher::cores(rt, loop.indices, args...) > 1) {
            return HostLauncher::submit(rt, std::move(loop), std::forward<Args>(args)...);
        }
        // One name for each body, so that each has a cost model of its own.
        static const Name name{typeid(Loop).name()};
        const auto iterations = static_cast<double>(loop.indices.range.count);
        rt.submit(Codelet{name, on_cpu(OnOneWorker<Loop>{loop}), on_cuda(OnGpu<Loop>{loop})}, Flops{iterations},
                  std::forward<Args>(args)...);
    }
};

} // namespace yoke::loop::detail
