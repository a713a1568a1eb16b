#pragma once

// Cuts the pattern of a CSR matrix into tiles. Nothing here depends on the type of its values.

#include "linalg/sparse/tile.hpp"

#include <yoke/blocks.hpp>

#include <span>
#include <vector>

namespace yoke::linalg {

/// About `count` blocks of rows with about equal bytes, given where each row starts and the last one ends.
std::vector<Range> cut_rows(std::span<const std::size_t> starts, std::size_t count);

/// A tile but for its entries.
struct TilePattern {
    /// Throws `UsageError` if the rows have more entries than a tile can count.
    TilePattern(std::span<const std::size_t> row_lengths, std::size_t cols);

    TileShape shape;
    std::vector<std::int32_t> offsets{0};
    std::vector<SegmentCut> cuts{{0, 0}};
};

} // namespace yoke::linalg
