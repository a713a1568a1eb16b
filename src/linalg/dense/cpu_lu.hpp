#pragma once

// The members of `CpuKernels` that only LU uses.

#include "cpu_panel.hpp"
#include "interchanges.hpp"

#include <memory>
#include <numeric>
#include <optional>

namespace yoke::linalg::dense {

/// Calls `visit(in_tile, in_packed, count)` for each run of elements in `rows` of the panel.
template <Number T>
void for_each_run(typename CpuKernels<T>::InOutTiles panel, MatrixView<T> packed, Range rows, auto visit) {
    std::size_t top = 0;
    for (const MatrixView<T> tile : panel) {
        const std::size_t first = std::max(top, rows.first);
        const std::size_t end = std::min(top + tile.rows(), rows.first + rows.count);
        for (std::size_t col = 0; first < end && col < tile.cols(); ++col) {
            visit(&tile(first - top, col), &packed(first, col), end - first);
        }
        top += tile.rows();
    }
}

/// Works out the rest of the interchanges from their sequence.
inline void complete(Interchanges<int> interchanges, std::size_t width, std::size_t height) {
    const auto at = [](int row) { return static_cast<std::size_t>(row); };
    std::vector<int> source(height);
    std::iota(source.begin(), source.end(), 0);
    for (std::size_t row = 0; row < width; ++row) std::swap(source[row], source[at(interchanges.sequence[row])]);
    for (std::size_t row = 0; row < width; ++row) {
        const int from = source[row];
        interchanges.order[row] = at(from) < width ? from : source[at(from)];
        interchanges.partner[interchanges.order[row]] = from;
    }
}

/// Adds ε |L(j, k)| |U(k, j)| to `noise[j]`, for each k.
template <Number T>
void add_noise(MatrixView<const T> l, MatrixView<const T> u, double* noise) {
    constexpr double epsilon = std::numeric_limits<RealOf<T>>::epsilon();
    constexpr std::size_t depth = 8; // uses a cache line of U at once
    for (std::size_t first = 0; first < l.cols(); first += depth) {
        const std::size_t end = std::min(first + depth, l.cols());
        for (std::size_t j = 0; j < l.rows(); ++j) {
            double sum = 0;
            for (std::size_t k = first; k < end; ++k) sum += epsilon * magnitude(l(j, k)) * magnitude(u(k, j));
            noise[j] += sum;
        }
    }
}

/// The same for the terms within a diagonal tile, where k < j.
template <Number T>
void add_own_noise(MatrixView<const T> a, double* noise) {
    if (a.rows() < 2) return;
    const std::size_t head = first_half(a.rows());
    const std::size_t tail = a.rows() - head;
    add_own_noise(a.block(0, 0, head, head), noise);
    add_noise(a.block(head, 0, tail, head), a.block(0, head, head, tail), noise + head);
    add_own_noise(a.block(head, head, tail, tail), noise + head);
}

/// Pivoting keeps the magnitudes in L below 2, so the columns of U bound the noise, and are far quicker to read. A NaN
/// in L has spread along its row to the diagonal, or is in the diagonal tile.
template <Number T>
bool are_clearly_sound(std::span<const double> pivots, MatrixView<const T> diagonal,
                       std::span<const MatrixView<const T>> above) {
    constexpr auto sum_of = routine<T>(cblas_sasum, cblas_dasum, cblas_scasum, cblas_dzasum);
    constexpr double bound = 2 * pivot_margin * std::numeric_limits<RealOf<T>>::epsilon();
    for (std::size_t j = 0; j < pivots.size(); ++j) {
        double sum = sum_of(static_cast<int>(diagonal.rows()), &diagonal(0, j), 1);
        for (const auto& tile : above) sum += sum_of(static_cast<int>(tile.rows()), tile.data() + j * tile.ld(), 1);
        if (!(pivots[j] > bound * sum)) return false;
    }
    return true;
}

/// The matrix that `tiles` make up, `down` to a column, if they lie in one array as its blocks would.
template <class Tiles>
auto joined(Tiles tiles, std::size_t down) -> std::optional<decltype(tiles[0])> {
    const auto corner = tiles[0];
    std::size_t row = 0;
    std::size_t col = 0;
    for (std::size_t index = 0; index < tiles.size(); ++index) {
        if (index % down == 0) row = 0;
        const auto tile = tiles[index];
        if (tile.ld() != corner.ld() || tile.data() != corner.data() + row + col * corner.ld()) return std::nullopt;
        row += tile.rows();
        if (index % down == down - 1) col += tile.cols();
    }
    if (row > corner.ld()) return std::nullopt;
    return corner.block(0, 0, row, col);
}

template <Number T>
void CpuKernels<T>::getrf(InOut a) {
    CpuPanel<T>{a, nullptr, 1}.factor(0);
}

template <Number T>
void CpuKernels<T>::getrf(InOutTiles panel, std::span<int> pivots) const {
    const std::size_t rows = height_of(panel);
    const std::size_t cols = panel[0].cols();
    const Interchanges interchanges{pivots.data(), cols};
    const auto factor = [&](InOut a, bool is_copy) {
        CpuPanel<T> factorization{a, interchanges.sequence, team ? team->size() : 1};
        const auto work = [&](std::size_t member) {
            const Range copied = is_copy ? factorization.rows_of(member) : Range{};
            for_each_run(panel, a, copied, [](T* tile, T* copy, std::size_t count) { std::copy_n(tile, count, copy); });
            factorization.factor(member);
            for_each_run(panel, a, copied, [](T* tile, T* copy, std::size_t count) { std::copy_n(copy, count, tile); });
        };
        team ? team->run(work) : work(0);
        complete(interchanges, cols, rows);
    };
    if (const auto whole = joined(panel, panel.size())) return factor(*whole, false);

    const std::size_t ld = (rows + 15) / 16 * 16 + 8; // keeps columns apart in the cache
    std::allocator<T> allocator;
    const auto release = [&](T* address) { allocator.deallocate(address, ld * cols); };
    const std::unique_ptr<T, decltype(release)> memory{allocator.allocate(ld * cols), release};
    factor({memory.get(), rows, cols, ld}, true);
}

template <Number T>
void CpuKernels<T>::exchange(std::span<const int> pivots, InOutTiles lower, const ColumnPart& part, InOut top) {
    struct Exchange {
        std::size_t top_row;
        T* lower_row;
        std::size_t ld;
    };
    const Interchanges interchanges{pivots.data(), top.rows()};
    std::vector<Exchange> exchanges;
    for (std::size_t row = 0; row < top.rows(); ++row) {
        const auto partner = static_cast<std::size_t>(interchanges.partner[row]);
        const auto next = std::ranges::upper_bound(part.first_rows, partner);
        if (next == part.first_rows.begin()) continue;
        const InOut tile = lower[static_cast<std::size_t>(next - part.first_rows.begin()) - 1];
        if (const std::size_t within = partner - next[-1]; within < tile.rows()) {
            exchanges.push_back({row, &tile(within, 0), tile.ld()});
        }
    }

    std::vector<T> column(top.rows());
    for (std::size_t col = 0; col < top.cols(); ++col) {
        std::copy_n(&top(0, col), top.rows(), column.begin());
        const std::size_t next = std::min(col + 1, top.cols() - 1);
        for (const Exchange& each : exchanges) {
            __builtin_prefetch(&each.lower_row[next * each.ld], 1);
            std::swap(column[each.top_row], each.lower_row[col * each.ld]);
        }
        for (std::size_t row = 0; row < top.rows(); ++row) {
            top(row, col) = column[part.is_last ? static_cast<std::size_t>(interchanges.order[row]) : row];
        }
    }
}

template <Number T>
void CpuKernels<T>::check_lu(In diagonal, std::span<const In> left, std::span<const In> above, PivotOrigin origin) {
    std::vector<double> magnitudes(diagonal.rows());
    for (std::size_t j = 0; j < magnitudes.size(); ++j) magnitudes[j] = magnitude(diagonal(j, j));
    if (origin.pivoting == Pivoting::partial && are_clearly_sound(magnitudes, diagonal, above)) return;
    std::vector<double> noise(diagonal.rows());
    for (std::size_t index = 0; index < left.size(); ++index) {
        add_noise(left[index], above[index], noise.data());
    }
    add_own_noise(diagonal, noise.data());
    check_lu_pivots(magnitudes, noise, origin);
}

template <Number T>
void CpuKernels<T>::update_block(InTiles a, InTiles b, InOutTiles c) {
    const auto update = [&](In left, In right, InOut result) {
        if (!is_empty(left) && !is_empty(right)) gemm({.alpha = -1, .beta = 1}, left, right, result);
    };
    const auto left = joined(a, a.size());
    const auto right = joined(b, 1);
    const auto result = joined(c, a.size());
    if (left && right && result) return update(*left, *right, *result);
    for (std::size_t index = 0; index < c.size(); ++index) update(a[index % a.size()], b[index / a.size()], c[index]);
}

template <Number T>
void CpuKernels<T>::order_rows(Views<VectorLayout<int>, Space::host, false> pivots, InOutTiles column) {
    std::vector<int> source(height_of(column));
    std::iota(source.begin(), source.end(), 0);
    for (int* top = source.data(); const std::span<const int> panel : pivots) {
        const std::size_t width = panel.size() / Interchanges<int>::arrays;
        const Interchanges interchanges{panel.data(), width};
        for (std::size_t row = 0; row < width; ++row) std::swap(top[row], top[interchanges.sequence[row]]);
        top += width;
    }

    const std::vector<InOut> tiles = list_of(column);
    std::vector<T> old(source.size());
    for (std::size_t col = 0; col < tiles.front().cols(); ++col) {
        for (T* to = old.data(); const InOut tile : tiles)
            to = std::copy_n(tile.data() + col * tile.ld(), tile.rows(), to);
        for (const int* from = source.data(); const InOut tile : tiles) {
            for (std::size_t row = 0; row < tile.rows(); ++row) tile(row, col) = old[static_cast<std::size_t>(*from++)];
        }
    }
}

} // namespace yoke::linalg::dense
