#pragma once

#include <yoke/runtime.hpp>

#ifdef EXAMPLE_HAS_CUDA
#include <yoke/cuda.hpp>
#endif

#include <algorithm>
#include <memory_resource>

namespace example {

/// CUDA managed memory, for `bytes` of data. Yoke recognises it when it is borrowed, and moves its pages in place of
/// making copies.
inline std::shared_ptr<std::pmr::memory_resource> managed_memory([[maybe_unused]] const yoke::Runtime& rt,
                                                                 [[maybe_unused]] double bytes) {
#ifdef EXAMPLE_HAS_CUDA
    struct Managed final : std::pmr::memory_resource {
        void* do_allocate(std::size_t size, std::size_t /*alignment*/) override {
            void* address = nullptr;
            yoke::cuda::check(cudaMallocManaged(&address, size));
            return address;
        }
        void do_deallocate(void* address, std::size_t /*size*/, std::size_t /*alignment*/) override {
            cudaFree(address);
        }
        [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
    };
    for (const yoke::WorkerInfo& worker : rt.workers()) {
        if (worker.kind != yoke::cuda::kind) continue;
        // Paging more than that through a GPU can stall it.
        if (bytes > static_cast<double>(worker.memory)) throw yoke::CapacityError{"managed data must fit on the GPU"};
        return std::make_shared<Managed>();
    }
#endif
    throw yoke::UsageError{"managed memory needs a CUDA GPU, and there is none"};
}

} // namespace example
