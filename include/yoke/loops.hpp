#pragma once

/// @file
/// Loops over an index range, with one body for CPUs and, where nvcc compiles the call, for CUDA.
///
///     yoke::loop::for_each(rt, n, [] YOKE_HOST_DEVICE(std::size_t i, float a, const float* x, float* y) {
///         y[i] += a * x[i];
///     }, 2.0f, yoke::read(x), yoke::read_write(y));
///
/// A loop is one task, and takes the arguments and options of `Runtime::submit`. So that one signature serves every
/// processor, a vector or scalar reaches the body as a pointer and a matrix as a `Grid`. Iterations run in any order
/// and at the same time, so none may touch what another writes. Under nvcc, the body and the combiner are
/// `YOKE_HOST_DEVICE`: a class's call operator, or a lambda with `--extended-lambda`.
/// GCC vectorizes `for_each` from `-O3`.

#include <yoke/detail/loops.hpp>
#include <yoke/runtime.hpp>
#include <yoke/team.hpp>

#ifdef __CUDACC__
#include <yoke/detail/loops_cuda.hpp>
#endif

#include <cstddef>
#include <type_traits>
#include <utility>

namespace yoke::loop {

// The two compilers make different functions of these templates, so they must not share a name.
#ifdef __CUDACC__
inline namespace with_cuda {
using Launcher = detail::CudaLauncher;
#else
inline namespace host_only {
using Launcher = detail::HostLauncher;
#endif

/// Submits `body(i, args...)` for each index.
template <class Body, class... Args>
void for_each(Runtime& rt, Indices indices, Body body, Args&&... args) {
    Launcher::submit(rt, detail::ForEach<Body>{indices, std::move(body)}, std::forward<Args>(args)...);
}

/// Inside a codelet's CPU implementation, runs `body(i, args...)` for each index on the calling thread.
/// With the next, it lets one body serve in a codelet that has other implementations too.
template <class Body, class... Args>
void for_each(Range range, Body body, Args... args) {
    detail::ForEach<Body>::run_range(range, std::move(body), std::move(args)...);
}

#ifdef __CUDACC__
/// Inside a codelet's CUDA implementation, launches `body(i, args...)` for each index.
template <class Body, class... Args>
void for_each(cuda::Context& gpu, Range range, Body body, Args... args) {
    detail::launch(gpu, detail::ForEach<Body>{range, std::move(body)}, std::move(args)...);
}
#endif

/// Submits the combination of `identity` and each `body(i, args...)`, which overwrites `result`.
/// `combine(a, b)` must be associative and commutative, as `Sum` is.
template <Element T, class Combine, class Body, class... Args>
void reduce(Runtime& rt, Indices indices, const Scalar<T>& result, std::type_identity_t<T> identity, Combine combine,
            Body body, Args&&... args) {
    Launcher::submit(rt, detail::Reduce<T, Combine, Body>{indices, identity, std::move(combine), std::move(body)},
                     write(result), std::forward<Args>(args)...);
}

} // namespace with_cuda or host_only

} // namespace yoke::loop
