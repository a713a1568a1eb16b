#pragma once

// `pivots[k]` is a vector of `pivots_size(width)` ints for the panel k. Without pivoting, `pivots` is empty.

#include "interchanges.hpp"
#include "solve.hpp"

#include <algorithm>
#include <map>

namespace yoke::linalg::dense {

constexpr std::size_t pivots_size(std::size_t width) {
    return Interchanges<int>::arrays * width;
}

/// A block of tiles, column by column.
template <class Tiled>
TileList<Tiled> tiles_in(const Tiled& a, Range rows, Range cols) {
    TileList<Tiled> tiles;
    tiles.reserve(rows.count * cols.count);
    for (std::size_t j = cols.first; j < cols.first + cols.count; ++j) {
        for (std::size_t i = rows.first; i < rows.first + rows.count; ++i) tiles.push_back(a(i, j));
    }
    return tiles;
}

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
    const auto panel = tiles_in(a, {k, a.tile_rows() - k}, {k, 1});
    const std::size_t rows = a.rows() - a.row_ranges()[k].first;
    const std::size_t cols = a.col_ranges()[k].count;
    const Flops flops = product_flops<T>(rows - cols / 3, cols, cols, 0.5);
    const std::size_t first = a.col_ranges()[k].first;

    if (const std::size_t cores = plan.panel_cores(rows, cols); cores > 1) {
        static const Codelet in_team{
            std::string{type_prefix<T>} + "team_panel",
            on_cpu([](Team team, auto... arguments) { Panel<T>::run(CpuKernels<T>{&team}, arguments...); })};
        rt.submit(in_team, Cores{cores}, read_write(panel), write(pivots[k]), first, flops, plan.priority(k, k, k));
    } else {
        rt.submit(codelet_of<Panel<T>>(), read_write(panel), write(pivots[k]), first, flops, plan.priority(k, k, k));
    }
}

template <Number T>
void submit_unpivoted_panel(auto& rt, const auto& a, std::size_t k, auto& plan) {
    const std::size_t cols = a.col_ranges()[k].count;
    rt.submit(codelet_of<Getrf<T>>(), read_write(a(k, k)), a.col_ranges()[k].first,
              product_flops<T>(cols, cols, cols, 1.0 / 3), plan.priority(k, k, k));
    for (std::size_t i = k + 1; i < a.tile_rows(); ++i) {
        rt.submit(codelet_of<Trsm<T>>(), System{Side::right, Triangle::upper, Op::none}, false, read(a(k, k)),
                  read_write(a(i, k)), product_flops<T>(a.row_ranges()[i].count, cols, cols, 0.5),
                  plan.priority(i, k, k));
    }
}

/// Fails unless the pivots of tile `k` are sound, given the final row of L and column of U that lead to it.
template <Number T, class Tiled>
void submit_pivot_check(auto& rt, const Tiled& a, std::size_t k, Pivoting pivoting) {
    if (k == 0) return; // the panel's own check saw everything
    const auto left = tiles_in(a, {k, 1}, {0, k});
    const auto above = tiles_in(a, {0, k}, {k, 1});
    rt.submit(codelet_of<CheckLu<T>>(), read_write(a(k, k)), read(left), read(above),
              PivotOrigin{a.col_ranges()[k].first, pivoting});
}

/// Applies the interchanges of all the later panels to column `j` of L.
template <Number T, class Tiled>
void submit_row_order(auto& rt, const auto& pivots, const Tiled& a, std::size_t j) {
    static const Codelet order{std::string{type_prefix<T>} + "order_rows", on_cpu(&CpuKernels<T>::order_rows)};
    const auto column = tiles_in(a, {j + 1, a.tile_rows() - j - 1}, {j, 1});
    rt.submit(order, read(std::span{pivots}.subspan(j + 1)), read_write(column));
}

/// The block of tiles that starts at `first`. Blocks end at multiples of their size, so that one step's block waits
/// for one block of the step before.
constexpr Range block_from(std::size_t first, std::size_t size, std::size_t count) {
    return {first, std::min((first / size + 1) * size, count) - first};
}

/// A(i, j) -= A(i, k) A(k, j), for the tiles in `rows` and `cols`.
template <Number T, class Tiled, class Plan>
void submit_lu_update(auto& rt, const Tiled& a, Range rows, Range cols, std::size_t k, Plan& plan) {
    const auto length = [&](Range tiles) {
        const Range last = a.col_ranges()[tiles.first + tiles.count - 1];
        return last.first + last.count - a.col_ranges()[tiles.first].first;
    };
    const Flops flops = product_flops<T>(length(rows), length(cols), a.col_ranges()[k].count);
    const Priority priority = plan.priority(rows.first, cols.first, k);
    if constexpr (SharesMemory<Plan>) {
        if (rows.count * cols.count > 1) {
            static const Codelet block{std::string{type_prefix<T>} + "update_block",
                                       on_cpu(&CpuKernels<T>::update_block)};
            const auto left = tiles_in(a, rows, {k, 1});
            const auto above = tiles_in(a, {k, 1}, cols);
            const auto results = tiles_in(a, rows, cols);
            return rt.submit(block, read(left), read(above), read_write(results), flops, priority);
        }
    }
    rt.submit(codelet_of<Update<T>>(), Op::none, Op::none, read(a(rows.first, k)), read(a(k, cols.first)),
              read_write(a(rows.first, cols.first)), flops, priority);
}

/// Applies panel `k` to the columns on its right. The first is on the critical path, and goes alone.
template <Number T, class Plan>
void submit_lu_step(auto& rt, const auto& a, const auto& pivots, std::size_t k, Plan& plan) {
    const std::size_t count = a.tile_cols();
    const std::size_t width = a.col_ranges()[k].count;
    BlockShape shape;
    if constexpr (SharesMemory<Plan>) shape = plan.block_shape(k);
    for (Range cols{k + 1, 1}; cols.first < count; cols = block_from(cols.first + cols.count, shape.cols, count)) {
        for (std::size_t j = cols.first; j < cols.first + cols.count; ++j) {
            if (!pivots.empty()) submit_exchanges<T>(rt, pivots, a, j, k, plan);
            rt.submit(codelet_of<Trsm<T>>(), unit_lower, false, read(a(k, k)), read_write(a(k, j)),
                      product_flops<T>(width, a.col_ranges()[j].count, width, 0.5), plan.priority(k, j, k));
        }
        for (Range rows = block_from(k + 1, shape.rows, count); rows.first < count;
             rows = block_from(rows.first + rows.count, shape.rows, count)) {
            submit_lu_update<T>(rt, a, rows, cols, k, plan);
        }
    }
}

/// Right-looking LU.
template <Number T, class Plan>
void submit_lu(auto& rt, const auto& a, const auto& pivots, Plan&& plan) {
    const bool is_pivoted = !pivots.empty();
    const std::size_t count = a.tile_cols();
    bool orders_rows_last = false;
    if constexpr (SharesMemory<Plan>) orders_rows_last = is_pivoted && plan.orders_rows_last();

    for (std::size_t k = 0; k < count; ++k) {
        is_pivoted ? submit_pivoted_panel<T>(rt, a, pivots, k, plan) : submit_unpivoted_panel<T>(rt, a, k, plan);
        submit_lu_step<T>(rt, a, pivots, k, plan);
        if (!orders_rows_last) {
            for (std::size_t j = 0; j < k && is_pivoted; ++j) submit_exchanges<T>(rt, pivots, a, j, k, plan);
            submit_pivot_check<T>(rt, a, k, is_pivoted ? Pivoting::partial : Pivoting::none);
        }
        plan.step_done(k);
    }
    if constexpr (SharesMemory<Plan>) {
        if (!orders_rows_last) return;
        for (std::size_t j = 0; j + 1 < count; ++j) submit_row_order<T>(rt, pivots, a, j);
        for (std::size_t k = 0; k < count; ++k) submit_pivot_check<T>(rt, a, k, Pivoting::partial);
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
