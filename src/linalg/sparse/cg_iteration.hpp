#pragma once

#include "linalg/sparse/cg_state.hpp"
#include "linalg/sparse/partial_sums.hpp"

#include <yoke/linalg/sparse.hpp>

namespace yoke::linalg {

/// A sum over all blocks of rows. Unlike `reduce` access, it stays on a device and adds in a fixed order.
class Reduction {
public:
    Reduction(Runtime& rt, std::size_t blocks);

    /// What the task for `block` writes.
    [[nodiscard]] const Scalar<PartialSums>& part(std::size_t block) const { return parts_[block]; }
    /// Submits the addition of the parts, if there are several.
    void close(Runtime& rt) const;
    [[nodiscard]] const Scalar<PartialSums>& total() const { return total_; }

private:
    Scalar<PartialSums> total_;
    std::vector<Scalar<PartialSums>> parts_;
};

/// Asks for a copy of the state that a step reaches, and for a call when it is there. The default asks for nothing.
struct CgReport {
    CgState* state = nullptr;
    OnDone when_there{};
};

/// The data of one solve, and the tasks of its steps. Only the constructor touches the caller's vectors.
template <Number T>
class CgIteration {
public:
    CgIteration(Runtime& rt, const SparseMatrix<T>& a, const Vector<T>& b, const Vector<T>& guess);

    /// Computes the residual anew, and takes it as the first direction.
    void begin(const CgState& so_far, const CgReport& report);
    /// Submits an even number of iterations, the same in each call, of which the first reports.
    void iterate(std::size_t count, const CgReport& report);

    [[nodiscard]] const Vector<T>& solution() const { return x_; }
    /// The latest state, which any failure so far has poisoned.
    [[nodiscard]] const Scalar<CgState>& state() const { return state_; }

private:
    void dot(const BlockVector<T>& a, const BlockVector<T>& b, const Reduction& sum);
    void find_curvature();
    void iterate_once(const CgReport& report);

    Runtime* rt_;
    SparseMatrix<T> a_;
    Vector<T> x_;
    Vector<T> p_;
    BlockVector<T> x_blocks_;
    BlockVector<T> p_blocks_;
    BlockVector<T> b_;
    BlockVector<T> q_;
    BlockVector<T> r_;
    Reduction b_norm2_;
    Reduction r_norm2_;
    Reduction curvature_;
    /// An iteration writes the spare state while its other tasks still read the latest.
    Scalar<CgState> state_;
    Scalar<CgState> spare_state_;
    std::size_t rounds_ = 0;
    std::optional<Recording> silent_iterations_;
};

} // namespace yoke::linalg
