#pragma once

// The tasks of conjugate gradients. An iteration is `Curvature`, `Descend` and `Turn` on each block of rows.
// No vector is empty. A `report` is null, or where on the host to leave a copy of the new state by the task's end.

#include "linalg/kernel.hpp"
#include "linalg/sparse/cg_state.hpp"
#include "linalg/sparse/partial_sums.hpp"
#include "linalg/sparse/tile.hpp"

#include <yoke/access.hpp>
#include <yoke/scalar.hpp>

#ifdef YOKE_LINALG_CUDA
#include <yoke/cuda.hpp>
#endif

#include <exception>
#include <memory>
#include <span>

namespace yoke::linalg {

/// (read a, read b, write sum): the real part of aᴴb.
template <Number T>
struct Dot;

/// (read parts, write sum): the sum of a list of sums.
struct AddSums;

/// (so_far, read ‖b‖², read ‖r‖², write state, report): starts from a residual that has just been computed.
struct Begin;

/// (read a, read all of p, first row, write q, write curvature): q = a p, and this block's part of pᴴq.
template <Number T>
struct Curvature;

/// (read state, read curvature, read q, read_write r, write norm): r -= α q, and this block's part of ‖r‖².
template <Number T>
struct Descend;

/// (read state, read curvature, read ‖r‖², read r, read_write p, read_write x, write next, report): x += α p and
/// p = r + β p. `next` is a list of one state for one block, and of none for the others.
template <Number T>
struct Turn;

/// (read state, error): throws `error`.
struct Abandon;

/// (solution, first, read_write x): copies from the host, where the solution is by the time that the task runs.
template <Number T>
struct Deliver;

template <Space S>
using SumList = Views<ScalarLayout<PartialSums>, S, false>;
template <Space S>
using NextState = Views<ScalarLayout<CgState>, S, true>;
template <Number T>
using LateValues = std::shared_ptr<const std::span<const T>>;

template <Number T>
struct Kernel<Dot<T>, cpu::Target> {
    void operator()(std::span<const T> a, std::span<const T> b, PartialSums& sum) const;
};
template <>
struct Kernel<AddSums, cpu::Target> {
    void operator()(SumList<Space::host> parts, PartialSums& sum) const;
};
template <>
struct Kernel<Begin, cpu::Target> {
    void operator()(const CgState& so_far, const PartialSums& b_norm2, const PartialSums& r_norm2, CgState& state,
                    CgState* report) const;
};
template <Number T>
struct Kernel<Curvature<T>, cpu::Target> {
    void operator()(SparseTile<const T> a, std::span<const T> p, std::size_t first_row, std::span<T> q,
                    PartialSums& curvature) const;
};
template <Number T>
struct Kernel<Descend<T>, cpu::Target> {
    void operator()(const CgState& state, const PartialSums& curvature, std::span<const T> q, std::span<T> r,
                    PartialSums& r_norm2) const;
};
template <Number T>
struct Kernel<Turn<T>, cpu::Target> {
    void operator()(const CgState& state, const PartialSums& curvature, const PartialSums& r_norm2,
                    std::span<const T> r, std::span<T> p, std::span<T> x, NextState<Space::host> next,
                    CgState* report) const;
};
template <>
struct Kernel<Abandon, cpu::Target> {
    void operator()(const CgState& /*state*/, const std::exception_ptr& error) const { std::rethrow_exception(error); }
};
template <Number T>
struct Kernel<Deliver<T>, cpu::Target> {
    void operator()(const LateValues<T>& solution, std::size_t first, std::span<T> x) const;
};

#ifdef YOKE_LINALG_CUDA
using DeviceSum = DevicePointer<const PartialSums>;

template <Number T>
struct Kernel<Dot<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, DeviceSpan<const T> a, DeviceSpan<const T> b,
                    DevicePointer<PartialSums> sum) const;
};
template <>
struct Kernel<AddSums, cuda::Target> {
    void operator()(cuda::Context& gpu, SumList<Space::device> parts, DevicePointer<PartialSums> sum) const;
};
template <>
struct Kernel<Begin, cuda::Target> {
    void operator()(cuda::Context& gpu, const CgState& so_far, DeviceSum b_norm2, DeviceSum r_norm2,
                    DevicePointer<CgState> state, CgState* report) const;
};
template <Number T>
struct Kernel<Curvature<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, SparseTile<const T> a, DeviceSpan<const T> p, std::size_t first_row,
                    DeviceSpan<T> q, DevicePointer<PartialSums> curvature) const;
};
template <Number T>
struct Kernel<Descend<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, DevicePointer<const CgState> state, DeviceSum curvature, DeviceSpan<const T> q,
                    DeviceSpan<T> r, DevicePointer<PartialSums> r_norm2) const;
};
template <Number T>
struct Kernel<Turn<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, DevicePointer<const CgState> state, DeviceSum curvature, DeviceSum r_norm2,
                    DeviceSpan<const T> r, DeviceSpan<T> p, DeviceSpan<T> x, NextState<Space::device> next,
                    CgState* report) const;
};
template <>
struct Kernel<Abandon, cuda::Target> {
    void operator()(cuda::Context& /*gpu*/, DevicePointer<const CgState> /*state*/,
                    const std::exception_ptr& error) const {
        std::rethrow_exception(error);
    }
};
template <Number T>
struct Kernel<Deliver<T>, cuda::Target> {
    void operator()(cuda::Context& gpu, const LateValues<T>& solution, std::size_t first, DeviceSpan<T> x) const;
};
#endif

} // namespace yoke::linalg
