#pragma once

#include "linalg/sparse/operations.hpp"
#include "linalg/vector/operations.hpp"

#include <yoke/upmem.hpp>

namespace yoke::linalg {

struct DpuKernel {
    /// A library that was built without UPMEM's compiler leaves real DPUs alone.
    static bool suits(const WorkerInfo& worker);
};

template <Number T>
struct Kernel<Axpy<T>, upmem::Target> : DpuKernel {
    void operator()(upmem::Context& dpus, T alpha, DeviceSpan<const T> x, DeviceSpan<T> y) const;
};

template <class T>
struct Kernel<Total<T>, upmem::Target> : DpuKernel {
    void operator()(upmem::Context& dpus, DeviceSpan<const T> in, DevicePointer<T> total) const;
};

template <class T>
struct Kernel<Scan<T>, upmem::Target> : DpuKernel {
    void operator()(upmem::Context& dpus, DeviceSpan<const T> in, DeviceSpan<T> out, SumBefore<T, Space::device> before,
                    SumAfter<T, Space::device> after) const;
};

template <Number T>
    requires std::floating_point<T>
struct Kernel<Spmv<T>, upmem::Target> : DpuKernel {
    void operator()(upmem::Context& dpus, T alpha, SparseTile<const T> a, DeviceSpan<const T> x, T beta,
                    DeviceSpan<T> y) const;
};

} // namespace yoke::linalg
