#pragma once

// The one place that knows which backends the library is built for.

#include "linalg/kernel.hpp"

#ifdef YOKE_LINALG_CUDA
#include <yoke/cuda.hpp>
#endif
#ifdef YOKE_LINALG_OPENCL
#include "linalg/opencl/kernels.hpp"
#endif
#ifdef YOKE_LINALG_UPMEM
#include "linalg/upmem/kernels.hpp"
#endif

#include <string>
#include <tuple>

namespace yoke::linalg {

template <class Operation, class Target>
auto kernel_if_any() {
    if constexpr (requires { Kernel<Operation, Target>::is_missing; }) {
        return std::tuple{};
    } else {
        return std::tuple{Implementation<Target, Kernel<Operation, Target>>{}};
    }
}

/// A codelet with every `Kernel` that `Operation`, on elements of type `T`, has in this build.
template <class T, class Operation>
auto make_codelet(std::string_view name) {
    const auto kernels = std::tuple_cat(
#ifdef YOKE_LINALG_CUDA
        kernel_if_any<Operation, cuda::Target>(),
#endif
#ifdef YOKE_LINALG_OPENCL
        kernel_if_any<Operation, opencl::Target>(),
#endif
#ifdef YOKE_LINALG_UPMEM
        kernel_if_any<Operation, upmem::Target>(),
#endif
        std::tuple{});
    const Name prefixed{std::string{type_prefix<T>}.append(name)};
    return std::apply(
        [&](auto... others) {
            return Codelet{prefixed, on_cpu(Kernel<Operation, cpu::Target>{}), others...};
        },
        kernels);
}

} // namespace yoke::linalg
