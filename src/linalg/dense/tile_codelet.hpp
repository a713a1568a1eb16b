#pragma once

// The one place that knows which backends the library is built for.

#include "cpu_kernels.hpp"
#ifdef YOKE_LINALG_CUDA
#include "cuda_kernels.hpp"
#endif

#include <yoke/codelet.hpp>

#include <fmt/format.h>

#include <string_view>

namespace yoke::linalg {

/// A codelet that calls `Body{}(kernels, arguments...)` with the kernels of whichever worker runs it.
/// Its name has BLAS's prefix for `T`, so that each precision has a cost model of its own.
template <Number T, class Body>
auto tile_codelet(std::string_view name, Body /*body*/) {
    const Name prefixed{fmt::format("{}{}", routine<T>('s', 'd'), name)};
    const auto cpu = on_cpu([](auto... arguments) { Body{}(CpuKernels<T>{}, arguments...); });
#ifdef YOKE_LINALG_CUDA
    return Codelet{prefixed, cpu,
                   on_cuda([](cuda::Context& gpu, auto... arguments) { Body{}(CudaKernels<T>{gpu}, arguments...); })};
#else
    return Codelet{prefixed, cpu};
#endif
}

} // namespace yoke::linalg
