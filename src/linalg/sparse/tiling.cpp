#include "linalg/sparse/tiling.hpp"

#include <yoke/error.hpp>

#include <algorithm>
#include <limits>
#include <numeric>

namespace yoke::linalg {

std::vector<Range> cut_rows(std::span<const std::size_t> starts, std::size_t count) {
    const std::size_t rows = starts.size() - 1;
    const std::size_t share = (rows + starts.back()) / count + 1;
    // A row's place, among rows and entries together, says which share it starts in.
    const auto share_of = [&](std::size_t row) { return (row + starts[row]) / share; };
    std::vector<Range> ranges{{0, 0}};
    for (std::size_t row = 0; row < rows; ++row) {
        // A very long row starts a block, or it could make the one before too large for a device.
        const bool is_long = starts[row + 1] - starts[row] > share / 2;
        if (row > 0 && (is_long || share_of(row) != share_of(row - 1))) ranges.push_back({row, 0});
        ++ranges.back().count;
    }
    return ranges;
}

TilePattern::TilePattern(std::span<const std::size_t> row_lengths, std::size_t cols)
    : shape{row_lengths.size(), cols, std::reduce(row_lengths.begin(), row_lengths.end())} {
    // Kernels count a little past the end.
    if (std::max(shape.rows, shape.non_zeros) > std::numeric_limits<std::int32_t>::max() - 2 * max_segment) {
        throw UsageError{"a block of a sparse matrix has more rows or entries than 32 bits can count"};
    }
    offsets.reserve(shape.rows + 1);
    SegmentCut row_start{0, 0};
    for (const std::size_t length : row_lengths) {
        shape.longest_row = std::max(shape.longest_row, length);
        const std::int32_t end = row_start.entry + static_cast<std::int32_t>(length);
        const bool is_full = end - cuts.back().entry > max_segment || row_start.row - cuts.back().row == max_segment;
        if (is_full && row_start.row > cuts.back().row) cuts.push_back(row_start);
        while (end - cuts.back().entry > max_segment) cuts.push_back({row_start.row, cuts.back().entry + max_segment});
        offsets.push_back(end);
        row_start = {row_start.row + 1, end};
    }
    cuts.push_back(row_start);
    shape.segments = cuts.size() - 1;
}

} // namespace yoke::linalg
