#include "plans.hpp"

#include <algorithm>

namespace yoke::mpi::detail {
namespace {

/// Drops the copies of a column of tiles, or of a row.
void drop_line(Cluster& cluster, const Tiling& a, bool is_column, std::size_t line, std::size_t first = 0) {
    for (std::size_t index = first; index < (is_column ? a.tile_rows() : a.tile_cols()); ++index) {
        cluster.drop_copies(is_column ? a.tile(index, line) : a.tile(line, index));
    }
}

} // namespace

CholeskyPlan::CholeskyPlan(Cluster& cluster, const Tiling& a, linalg::Triangle triangle)
    : cluster_{&cluster}, a_{&a}, is_lower_{triangle == linalg::Triangle::lower}, steps_{a.tile_cols()} {
    const std::optional<BlockCyclic> grid = a.grid();
    if (!grid) return;
    // A rank has the tiles where its rows meet its columns, and one period of the grid shows which those are.
    const auto period = std::min(steps_, static_cast<std::size_t>(std::max(grid->grid_rows, grid->grid_cols)));
    const auto is_own = [&](std::size_t i, std::size_t j) {
        return (is_lower_ ? a.owner(i, j) : a.owner(j, i)) == cluster.rank();
    };
    is_own_col_.resize(steps_);
    next_own_row_.resize(steps_ + 1, steps_);
    for (std::size_t line = steps_; line-- > 0;) {
        next_own_row_[line] = next_own_row_[line + 1];
        for (std::size_t other = 0; other < period; ++other) {
            if (is_own(line, other)) next_own_row_[line] = line;
            if (is_own(other, line)) is_own_col_[line] = true;
        }
    }
}

/// Other ranks wait for a panel, and then for the column that becomes the next. The rest go step by step, so that the
/// copies of a panel can soon be freed.
Priority CholeskyPlan::priority(std::size_t /*i*/, std::size_t j, std::size_t k) const {
    return {static_cast<int>(j <= k + 1 ? steps_ + k + 2 - j : steps_ - k)};
}

void CholeskyPlan::step_done(std::size_t k) const {
    drop_line(*cluster_, *a_, is_lower_, k, k);
}

/// The next panel goes first, as all ranks wait for it.
Priority LuPlan::priority(std::size_t /*i*/, std::size_t j, std::size_t k) const {
    return {j < k ? 0 : static_cast<int>(a_->tile_cols() - j)};
}

void LuPlan::step_done(std::size_t k) const {
    drop_line(*cluster_, *a_, true, k);
    drop_line(*cluster_, *a_, false, k);
}

void GemmPlan::step_done(std::size_t k) const {
    drop_line(*cluster_, *a_, op_a_ == linalg::Op::none, k);
    drop_line(*cluster_, *b_, op_b_ != linalg::Op::none, k);
}

} // namespace yoke::mpi::detail
