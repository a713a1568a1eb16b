#pragma once

// `pivots[k]` is a vector of `pivots_size(width)` ints for the panel k. Without pivoting, `pivots` is empty.

#include "interchanges.hpp"
#include "solve.hpp"

#include <map>

namespace yoke::linalg::dense {

constexpr std::size_t pivots_size(std::size_t width) {
    return Interchanges<int>::arrays * width;
}

inline constexpr System unit_lower{Side::left, Triangle::lower, Op::none, Diagonal::unit};

/// Applies the interchanges of panel `k` to column `j`. The top tile visits each owner, and its own last.
template <Number T, class Tiled>
void submit_exchanges(auto& rt, const auto& pivots, const Tiled& a, std::size_t j, std::size_t k, auto& plan) {
    struct Group {
        TileList<Tiled> tiles;
        std::vector<std::size_t> first_rows;
    };
    std::map<int, Group> by_owner;
    for (std::size_t i = k + 1; i < a.tile_rows(); ++i) {
        Group& group = by_owner[plan.owner(i, j)];
        group.tiles.push_back(a(i, j));
        group.first_rows.push_back(a.row_ranges()[i].first - a.row_ranges()[k].first);
    }
    const auto submit = [&](Group& group, bool is_last) {
        // It does no arithmetic, but each element that it moves costs about as much as this.
        constexpr double flops_per_element = 200;
        const auto elements = static_cast<double>(a.row_ranges()[k].count * a.col_ranges()[j].count);
        rt.submit(codelet_of<Exchange<T>>(), read(pivots[k]), read_write(group.tiles),
                  ColumnPart{std::move(group.first_rows), is_last}, read_write(a(k, j)),
                  Flops{flops_per_element * elements}, plan.priority(k, j, k));
    };
    const int home = plan.owner(k, j);
    for (auto& [owner, group] : by_owner) {
        if (owner != home) submit(group, false);
    }
    submit(by_owner[home], true);
}

/// Factors column `k`, from its diagonal tile down.
template <Number T, class Tiled>
void submit_pivoted_panel(auto& rt, const Tiled& a, const auto& pivots, std::size_t k, auto& plan) {
    TileList<Tiled> panel;
    for (std::size_t i = k; i < a.tile_rows(); ++i) panel.push_back(a(i, k));
    const std::size_t rows = a.rows() - a.row_ranges()[k].first;
    const std::size_t cols = a.col_ranges()[k].count;
    const Flops flops = product_flops<T>(rows - cols / 3, cols, cols, 0.5);

    if (const std::size_t cores = plan.panel_cores(rows, cols); cores > 1) {
        static const Codelet in_team{std::string{type_prefix<T>} + "team_panel",
                                     on_cpu([](Team team, auto tiles, std::span<int> interchanges) {
                                         CpuKernels<T>::getrf(tiles, interchanges, &team);
                                     })};
        rt.submit(in_team, Cores{cores}, read_write(panel), write(pivots[k]), flops, plan.priority(k, k, k));
    } else {
        rt.submit(codelet_of<Panel<T>>(), read_write(panel), write(pivots[k]), flops, plan.priority(k, k, k));
    }
}

template <Number T>
void submit_unpivoted_panel(auto& rt, const auto& a, std::size_t k, auto& plan) {
    const std::size_t cols = a.col_ranges()[k].count;
    rt.submit(codelet_of<Getrf<T>>(), read_write(a(k, k)), product_flops<T>(cols, cols, cols, 1.0 / 3),
              plan.priority(k, k, k));
    for (std::size_t i = k + 1; i < a.tile_rows(); ++i) {
        rt.submit(codelet_of<Trsm<T>>(), System{Side::right, Triangle::upper, Op::none}, false, read(a(k, k)),
                  read_write(a(i, k)), product_flops<T>(a.row_ranges()[i].count, cols, cols, 0.5),
                  plan.priority(i, k, k));
    }
}

/// Fails, and so poisons the diagonal from tile `k` on, unless that tile's pivots are sound.
template <Number T, class Tiled>
void submit_pivot_check(auto& rt, const Tiled& a, std::size_t k, Pivoting pivoting) {
    TileList<Tiled> left;
    TileList<Tiled> above;
    TileList<Tiled> previous;
    for (std::size_t earlier = 0; earlier < k; ++earlier) {
        left.push_back(a(k, earlier));
        above.push_back(a(earlier, k));
    }
    if (k > 0) previous.push_back(a(k - 1, k - 1));
    rt.submit(codelet_of<CheckLu<T>>(), read_write(a(k, k)), read(left), read(above), read(previous),
              PivotOrigin{a.col_ranges()[k].first, pivoting});
}

/// Right-looking LU. Each step exchanges rows in L too, so that a row of tiles is final, and can leave a device,
/// while the rest is still being factored.
template <Number T>
void submit_lu(auto& rt, const auto& a, const auto& pivots, auto&& plan) {
    const bool is_pivoted = !pivots.empty();
    const auto width = [&](std::size_t i) { return a.col_ranges()[i].count; };
    const std::size_t count = a.tile_cols();

    for (std::size_t k = 0; k < count; ++k) {
        is_pivoted ? submit_pivoted_panel<T>(rt, a, pivots, k, plan) : submit_unpivoted_panel<T>(rt, a, k, plan);
        for (std::size_t j = k + 1; j < count; ++j) {
            if (is_pivoted) submit_exchanges<T>(rt, pivots, a, j, k, plan);
            rt.submit(codelet_of<Trsm<T>>(), unit_lower, false, read(a(k, k)), read_write(a(k, j)),
                      product_flops<T>(width(k), width(j), width(k), 0.5), plan.priority(k, j, k));
            for (std::size_t i = k + 1; i < count; ++i) {
                rt.submit(codelet_of<Update<T>>(), Op::none, Op::none, read(a(i, k)), read(a(k, j)),
                          read_write(a(i, j)), product_flops<T>(width(i), width(j), width(k)), plan.priority(i, j, k));
            }
        }
        for (std::size_t j = 0; j < k && is_pivoted; ++j) submit_exchanges<T>(rt, pivots, a, j, k, plan);
        submit_pivot_check<T>(rt, a, k, is_pivoted ? Pivoting::partial : Pivoting::none);
        plan.step_done(k);
    }
}

/// `plan` speaks of the tiles of `b`.
template <Number T>
void submit_lu_solve(auto& rt, const auto& factors, const auto& pivots, const auto& b, auto&& plan) {
    for (std::size_t k = 0; k < pivots.size(); ++k) {
        for (std::size_t j = 0; j < b.tile_cols(); ++j) submit_exchanges<T>(rt, pivots, b, j, k, plan);
    }
    submit_substitution<T>(rt, unit_lower, factors, b);
    submit_substitution<T>(rt, {Side::left, Triangle::upper, Op::none}, factors, b);
}

} // namespace yoke::linalg::dense
