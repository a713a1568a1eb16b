#pragma once

/// @file
/// Sparse matrices in compressed sparse row form.

#include <yoke/runtime.hpp>

#include <algorithm>
#include <limits>
#include <ranges>
#include <string>

namespace yoke {

/// A 32- or 64-bit integer.
template <class T>
concept CsrIndex = std::integral<T> && (sizeof(T) == 4 || sizeof(T) == 8);

/// Rows of a sparse matrix. The entries of `row` are `value(k)` in `column(k)`, for `k` from `row_begin(row)` up to
/// `row_end(row)`. There is no closing offset: a block of rows would have to share it with the next block.
template <class T, class Index, Space S = Space::host>
class CsrView {
public:
    template <class U>
    using Span = std::conditional_t<S == Space::host, std::span<U>, DeviceSpan<U>>;

    CsrView(Index* row_starts, Index* columns, T* values, Range rows, std::size_t cols, Range entries)
        : row_starts_{row_starts}, columns_{columns}, values_{values}, rows_{rows}, cols_{cols}, entries_{entries} {}

    [[nodiscard]] YOKE_HOST_DEVICE std::size_t rows() const { return rows_.count; }
    [[nodiscard]] YOKE_HOST_DEVICE std::size_t cols() const { return cols_; }
    [[nodiscard]] YOKE_HOST_DEVICE std::size_t non_zeros() const { return entries_.count; }
    /// The number, in the whole matrix, of this block's row 0.
    [[nodiscard]] YOKE_HOST_DEVICE std::size_t first_row() const { return rows_.first; }
    /// The number, in the whole matrix, of this block's entry 0.
    [[nodiscard]] YOKE_HOST_DEVICE std::size_t base() const { return entries_.first; }

    /// One offset for each row, counted from the start of the whole matrix.
    [[nodiscard]] Span<Index> row_starts() const { return {row_starts_, rows()}; }
    [[nodiscard]] Span<Index> columns() const { return {columns_, non_zeros()}; }
    [[nodiscard]] Span<T> values() const { return {values_, non_zeros()}; }

    /// Rows and entries count from the start of this block.
    [[nodiscard]] std::size_t row_begin(std::size_t row) const
        requires(S == Space::host)
    {
        return offset(row);
    }
    [[nodiscard]] std::size_t row_end(std::size_t row) const
        requires(S == Space::host)
    {
        return offset(row + 1);
    }
    [[nodiscard]] std::size_t column(std::size_t entry) const
        requires(S == Space::host)
    {
        return static_cast<std::size_t>(columns_[entry]);
    }
    [[nodiscard]] T& value(std::size_t entry) const
        requires(S == Space::host)
    {
        return values_[entry];
    }
#ifdef __CUDACC__
    __device__ std::size_t row_begin(std::size_t row) const
        requires(S == Space::device)
    {
        return offset(row);
    }
    __device__ std::size_t row_end(std::size_t row) const
        requires(S == Space::device)
    {
        return offset(row + 1);
    }
    __device__ std::size_t column(std::size_t entry) const
        requires(S == Space::device)
    {
        return static_cast<std::size_t>(columns_[entry]);
    }
    __device__ T& value(std::size_t entry) const
        requires(S == Space::device)
    {
        return values_[entry];
    }
#endif

private:
    [[nodiscard]] YOKE_HOST_DEVICE std::size_t offset(std::size_t row) const {
        return row == rows() ? non_zeros() : static_cast<std::size_t>(row_starts_[row]) - base();
    }

    Index* row_starts_;
    Index* columns_;
    T* values_;
    Range rows_;
    std::size_t cols_;
    Range entries_;
};

template <class T, class Index>
using DeviceCsr = CsrView<T, Index, Space::device>;

template <Element T, CsrIndex Index = std::int32_t>
class Csr;

/// Three parts: the rows' start offsets, the entries' columns, and their values.
template <Element T, CsrIndex Index = std::int32_t>
struct CsrLayout {
    using Handle = Csr<T, Index>;

    std::size_t rows = 0;
    std::size_t cols = 0;
    std::size_t non_zeros = 0;
    std::size_t first_row = 0; ///< Of a block of rows, in the whole matrix.
    std::size_t base = 0;      ///< The start offset of the first row.

    [[nodiscard]] std::array<Part, 3> parts() const {
        constexpr auto limit = static_cast<std::size_t>(std::numeric_limits<Index>::max());
        if (cols > limit || non_zeros > limit || base > limit - non_zeros) {
            throw UsageError{"the CSR matrix has more columns or non-zeros than its index type can count"};
        }
        return {Part::of<Index>(rows), Part::of<Index>(non_zeros), Part::of<T>(non_zeros)};
    }

    template <class B>
    [[nodiscard]] auto view(B buffers) const {
        return CsrView<typename B::template Qualified<T>, typename B::template Qualified<Index>, B::space>{
            buffers.template pointer<Index>(0),
            buffers.template pointer<Index>(1),
            buffers.template pointer<T>(2),
            Range{first_row, rows},
            cols,
            Range{base, non_zeros}};
    }
};

namespace detail {
/// Throws `UsageError` unless `offsets` start at the first of `entries` and climb no further than their end.
template <CsrIndex Index>
void check_row_offsets(std::span<const Index> offsets, Range entries) {
    std::size_t previous = entries.first;
    for (std::size_t row = 0; row < offsets.size(); ++row) {
        const std::size_t highest = entries.first + (row == 0 ? 0 : entries.count);
        if (std::cmp_less(offsets[row], previous) || std::cmp_greater(offsets[row], highest)) {
            throw UsageError{"CSR row offset " + std::to_string(row) + " is " + std::to_string(offsets[row]) +
                             ", but must be from " + std::to_string(previous) + " to " + std::to_string(highest)};
        }
        previous = static_cast<std::size_t>(offsets[row]);
    }
}

/// Throws `UsageError` unless all `columns` are from 0 and below `cols`.
template <CsrIndex Index>
void check_columns(std::span<const Index> columns, std::size_t cols) {
    for (std::size_t entry = 0; entry < columns.size(); ++entry) {
        if (std::cmp_less(columns[entry], 0) || std::cmp_greater_equal(columns[entry], cols)) {
            throw UsageError{"CSR entry " + std::to_string(entry) + " is in column " + std::to_string(columns[entry]) +
                             " of a matrix with " + std::to_string(cols)};
        }
    }
}

/// Where each row starts among the matrix's own entries, and then where the last one ends. It checks them first.
template <class T, CsrIndex Index>
std::vector<std::size_t> row_offsets(const CsrView<const T, const Index>& matrix) {
    check_row_offsets(matrix.row_starts(), {matrix.base(), matrix.non_zeros()});
    std::vector<std::size_t> result(matrix.rows() + 1);
    for (std::size_t row = 0; row < result.size(); ++row) result[row] = matrix.row_begin(row);
    return result;
}
} // namespace detail

/// A sparse matrix. A task sees a `CsrView` on the host and a `DeviceCsr` on a device.
///
/// Splitting reads the row offsets, so it waits for the tasks that write the matrix. A task that rewrites the offsets
/// must keep the number of entries in each block that is still in use.
template <Element T, CsrIndex Index>
class Csr : public Data<CsrLayout<T, Index>> {
public:
    using Data<CsrLayout<T, Index>>::Data;

    [[nodiscard]] std::size_t rows() const { return this->layout().rows; }
    [[nodiscard]] std::size_t cols() const { return this->layout().cols; }
    [[nodiscard]] std::size_t non_zeros() const { return this->layout().non_zeros; }

    /// Blocks of rows that share this matrix's memory.
    [[nodiscard]] std::vector<Csr> split(const Blocks& row_blocks) const { return cut(row_blocks, offsets()); }

    /// `count` blocks of whole rows with about the same number of entries. Some may have no rows.
    /// To cut a vector to match, give `Blocks::of_sizes` the blocks' `rows()`.
    [[nodiscard]] std::vector<Csr> split_by_non_zeros(std::size_t count) const {
        const std::vector<Range> shares = Blocks{count}.cut(non_zeros());
        const std::vector<std::size_t> starts = offsets();
        std::vector<std::size_t> sizes;
        sizes.reserve(count);
        auto first = starts.begin();
        for (const Range share : std::span{shares}.subspan(1)) {
            auto next = std::lower_bound(first, starts.end() - 1, share.first);
            if (next != first && share.first - next[-1] < *next - share.first) --next;
            sizes.push_back(static_cast<std::size_t>(next - first));
            first = next;
        }
        sizes.push_back(static_cast<std::size_t>(starts.end() - 1 - first));
        return cut(Blocks::of_sizes(std::move(sizes)), starts);
    }

private:
    [[nodiscard]] std::vector<std::size_t> offsets() const {
        const Guard<CsrLayout<T, Index>, Mode::read> guard{detail::acquire(this->state(), Mode::read)};
        return detail::row_offsets(*guard);
    }

    [[nodiscard]] std::vector<Csr> cut(const Blocks& row_blocks, const std::vector<std::size_t>& starts) const {
        const CsrLayout<T, Index>& whole = this->layout();
        std::vector<Piece<CsrLayout<T, Index>>> pieces;
        for (const Range range : row_blocks.cut(whole.rows)) {
            const std::size_t entry = starts[range.first];
            const std::size_t entries = starts[range.first + range.count] - entry;
            pieces.push_back({{range.count, whole.cols, entries, whole.first_row + range.first, whole.base + entry},
                              {range.first * sizeof(Index), entry * sizeof(Index), entry * sizeof(T)}});
        }
        return this->partition(pieces);
    }
};

/// Borrows the three usual arrays, as vectors or spans: `offsets` has one entry more than there are rows, and all
/// indices count from 0. Throws `UsageError` naming the first offset or column that is wrong.
template <std::ranges::contiguous_range Offsets, std::ranges::contiguous_range Columns,
          std::ranges::contiguous_range Values, class Index = std::ranges::range_value_t<Offsets>,
          class T = std::ranges::range_value_t<Values>>
    requires(std::same_as<Index, std::ranges::range_value_t<Columns>> && std::ranges::borrowed_range<Offsets> &&
             std::ranges::borrowed_range<Columns> && std::ranges::borrowed_range<Values>)
[[nodiscard]] Csr<T, Index> borrow_csr(Runtime& runtime, std::size_t cols, Offsets&& offsets, Columns&& columns,
                                       Values&& values) {
    const std::span<const Index> row_offsets{offsets};
    const std::span<const Index> entry_columns{columns};
    const std::size_t non_zeros = std::ranges::size(values);
    if (row_offsets.empty()) throw UsageError{"a CSR matrix needs one row offset more than it has rows"};
    if (entry_columns.size() != non_zeros) throw UsageError{"a CSR matrix needs one column index for each value"};
    detail::check_row_offsets(row_offsets, {0, non_zeros});
    if (std::cmp_not_equal(row_offsets.back(), non_zeros)) {
        throw UsageError{"the last CSR row offset is " + std::to_string(row_offsets.back()) + ", but there are " +
                         std::to_string(non_zeros) + " values"};
    }
    detail::check_columns(entry_columns, cols);
    return runtime.borrow(CsrLayout<T, Index>{row_offsets.size() - 1, cols, non_zeros},
                          {std::ranges::data(offsets), std::ranges::data(columns), std::ranges::data(values)});
}

} // namespace yoke
