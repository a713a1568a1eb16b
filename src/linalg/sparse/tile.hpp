#pragma once

// What one task sees of a `SparseMatrix`: a block of rows, within a window of columns.

#include <yoke/layout.hpp>

#include <array>
#include <cstdint>

namespace yoke::linalg {

/// Where a tile's work is cut into segments of about equal cost. A segment lies between two neighbouring cuts, and has
/// at most `max_segment` rows and as many entries. It ends with a row, unless that row alone is too long for it; then
/// the segment is `max_segment` entries of that row and nothing else, and ends in the row that it starts in.
struct alignas(8) SegmentCut {
    std::int32_t row;
    std::int32_t entry;
};
inline constexpr std::int32_t max_segment = 1024;

struct TileShape {
    std::size_t rows = 0;
    std::size_t cols = 0;
    std::size_t non_zeros = 0;
    std::size_t segments = 0;
    std::size_t longest_row = 0;
    bool is_sorted = false; ///< The columns of each row strictly increase.
};

/// Ordinary CSR, with all indices counted from the tile's own corner.
template <class T>
struct SparseTile : TileShape {
    template <class U>
    using Pointer = std::conditional_t<std::is_const_v<T>, const U, U>*;

    Pointer<std::int32_t> offsets; ///< `rows + 1` of them.
    Pointer<std::int32_t> columns;
    T* values;
    Pointer<SegmentCut> cuts; ///< `segments + 1` of them.
};

template <Element T>
struct SparseTileLayout : TileShape {
    [[nodiscard]] std::array<Part, 4> parts() const {
        return {Part::of<std::int32_t>(rows + 1), Part::of<std::int32_t>(non_zeros), Part::of<T>(non_zeros),
                Part::of<SegmentCut>(segments + 1)};
    }

    template <class B>
    [[nodiscard]] SparseTile<typename B::template Qualified<T>> view(B buffers) const {
        return {*this, buffers.template pointer<std::int32_t>(0), buffers.template pointer<std::int32_t>(1),
                buffers.template pointer<T>(2), buffers.template pointer<SegmentCut>(3)};
    }
};

} // namespace yoke::linalg
