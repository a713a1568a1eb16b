#pragma once

// What OpenCL devices can do. Each operation's own header says what its arguments are.

#include "linalg/dft/operations.hpp"
#include "linalg/sparse/operations.hpp"
#include "linalg/vector/operations.hpp"

#include <yoke/linalg/dense.hpp>
#include <yoke/opencl.hpp>

namespace yoke::linalg {

/// Keeps double precision away from the devices that have none.
template <Number T>
struct YOKE_API OpenclPrecision {
    static bool suits(const WorkerInfo& worker) { return std::same_as<RealOf<T>, float> || worker.has_doubles; }
};

template <Number T>
struct Kernel<Axpy<T>, opencl::Target> : OpenclPrecision<T> {
    void operator()(opencl::Context& device, T alpha, DeviceSpan<const T> x, DeviceSpan<T> y) const;
};

template <class T>
struct Kernel<Total<T>, opencl::Target> {
    void operator()(opencl::Context& device, DeviceSpan<const T> in, DevicePointer<T> total) const;
};

template <class T>
struct Kernel<Scan<T>, opencl::Target> {
    void operator()(opencl::Context& device, DeviceSpan<const T> in, DeviceSpan<T> out,
                    SumBefore<T, Space::device> before, SumAfter<T, Space::device> after) const;
};

template <Real T>
struct Kernel<Spmv<T>, opencl::Target> : OpenclPrecision<T> {
    void operator()(opencl::Context& device, T alpha, SparseTile<const T> a, DeviceSpan<const T> x, T beta,
                    DeviceSpan<T> y) const;
};

template <Complex T>
struct Kernel<Dft<T>, opencl::Target> : OpenclPrecision<T> {
    void operator()(opencl::Context& device, DftBlock block, DeviceSpan<const T> x, DeviceSpan<T> y) const;
};

#ifdef YOKE_LINALG_CLBLAST
namespace dense {
template <Number T>
struct Gemm;
}

template <Number T>
struct YOKE_API Kernel<dense::Gemm<T>, opencl::Target> : OpenclPrecision<T> {
    void operator()(opencl::Context& device, const Product<T>& product, DeviceMatrix<const T> a,
                    DeviceMatrix<const T> b, DeviceMatrix<T> c) const;
};
#endif

} // namespace yoke::linalg
