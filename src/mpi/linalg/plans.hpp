#pragma once

// What the dense algorithms are told about a cluster. Each has the members of `linalg::dense::OneNode` that its
// algorithm calls.

#include <yoke/mpi/linalg.hpp>

namespace yoke::mpi::detail {

class CholeskyPlan {
public:
    CholeskyPlan(Cluster& cluster, const Tiling& a, linalg::Triangle triangle);

    /// Whether `next_row` leaves tasks out.
    [[nodiscard]] bool prunes() const { return !next_own_row_.empty(); }
    [[nodiscard]] std::size_t next_row(std::size_t i, std::size_t j, std::size_t k) const {
        if (!prunes() || (is_own_col_[k] && next_own_row_[j] == j)) return i; // they all read this rank's tile (j, k)
        return is_own_col_[j] || is_own_col_[k] ? next_own_row_[i] : steps_;
    }
    [[nodiscard]] Priority priority(std::size_t i, std::size_t j, std::size_t k) const;
    void step_done(std::size_t k) const;

private:
    Cluster* cluster_;
    const Tiling* a_;
    bool is_lower_;
    std::size_t steps_;
    std::vector<bool> is_own_col_;
    std::vector<std::size_t> next_own_row_;
};

/// For `a`, or the right-hand sides of a solve.
class LuPlan {
public:
    LuPlan(Cluster& cluster, const Tiling& a) : cluster_{&cluster}, a_{&a} {}

    [[nodiscard]] Priority priority(std::size_t i, std::size_t j, std::size_t k) const;
    void step_done(std::size_t k) const;
    [[nodiscard]] int owner(std::size_t i, std::size_t j) const { return a_->owner(i, j); }
    /// The ranks would have to agree on a team, and need not have the same workers.
    static std::size_t panel_cores(std::size_t /*rows*/, std::size_t /*cols*/) { return 1; }

private:
    Cluster* cluster_;
    const Tiling* a_;
};

class GemmPlan {
public:
    GemmPlan(Cluster& cluster, const Tiling& a, linalg::Op op_a, const Tiling& b, linalg::Op op_b)
        : cluster_{&cluster}, a_{&a}, b_{&b}, op_a_{op_a}, op_b_{op_b} {}

    /// Step by step, so that a rank needs the copies of few steps at once.
    static Priority priority(std::size_t /*i*/, std::size_t /*j*/, std::size_t k) { return {-static_cast<int>(k)}; }
    void step_done(std::size_t k) const;

private:
    Cluster* cluster_;
    const Tiling* a_;
    const Tiling* b_;
    linalg::Op op_a_;
    linalg::Op op_b_;
};

} // namespace yoke::mpi::detail
