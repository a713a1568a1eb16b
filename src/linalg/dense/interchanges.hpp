#pragma once

#include <yoke/export.hpp>

#include <cstddef>

namespace yoke::linalg::dense {

/// The row interchanges of one panel, as three arrays in one. Rows count from the first of the panel's top tile.
///
/// LAPACK's sequence has to be applied in order. But a row that it moves below the top tile always comes from that
/// tile, so it amounts to independent exchanges with lower rows, followed by a permutation of the top tile alone.
template <class Int>
struct Interchanges {
    static constexpr std::size_t arrays = 3;

    YOKE_HOST_DEVICE Interchanges(Int* data, std::size_t width)
        : sequence{data}, partner{data + width}, order{data + 2 * width} {}

    Int* sequence; ///< Row i is exchanged with row `sequence[i]`, for i = 0, 1, ...
    Int* partner;  ///< The lower row that top row i is exchanged with, or i if there is none.
    Int* order;    ///< After those exchanges, top row `order[i]` becomes row i.
};

} // namespace yoke::linalg::dense
