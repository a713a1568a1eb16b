#pragma once

// The algorithms are templates, so that one node and many run the same code. They take:
//
//     rt      anything with `Runtime`'s `submit`, where a task runs at the first operand that it writes
//     a       anything with `TiledMatrix`'s shape, whose `a(i, j)` suits `read` and `read_write`
//     plan    anything with the members of `OneNode`
//
// They check nothing, and touch no tile that they submit no task for.

#include "linalg/codelet.hpp"
#include "operations.hpp"

#include <type_traits>

namespace yoke::linalg::dense {

/// How many tiles one task of LU updates.
struct BlockShape {
    std::size_t rows = 1;
    std::size_t cols = 1;
};

/// The plan of a process that has all the tiles. Indices in Cholesky are those of the lower triangle.
class YOKE_API OneNode {
public:
    template <Number T>
    OneNode(const Runtime& rt, Routine routine, const TiledMatrix<T>& result)
        : OneNode{rt, routine, result.row_ranges(),
                  !result.tiles().empty() && result(0, 0).layout().ld >= result.rows()} {}

    /// The first row from `i` on for which Cholesky's task on the tiles (i, j), (i, k) and (j, k) matters here.
    static std::size_t next_row(std::size_t i, std::size_t /*j*/, std::size_t /*k*/) { return i; }
    /// Of the task in step `k` that writes tile (`i`, `j`), or a column from there down.
    [[nodiscard]] Priority priority(std::size_t i, std::size_t j, std::size_t k) const;
    /// All tasks of step `k` have been submitted.
    static void step_done(std::size_t /*k*/) {}
    /// Tiles with one owner have their rows exchanged by one task.
    static int owner(std::size_t /*i*/, std::size_t /*j*/) { return 0; }
    /// The size of the team for a panel of LU. With 1, it is an ordinary task, which a device can run.
    [[nodiscard]] std::size_t panel_cores(std::size_t rows, std::size_t cols) const;

    /// @name What a plan for several nodes leaves out
    /// @{

    /// A core packs the inputs of each product, so a large block of adjacent tiles goes faster than one at a time.
    [[nodiscard]] BlockShape block_shape(std::size_t k) const;
    /// Whether L's rows are put in order once, at the end. That is cheaper for a core, but would keep all of L on a
    /// device until then.
    [[nodiscard]] bool orders_rows_last() const { return cores_ > 0; }
    /// @}

private:
    OneNode(const Runtime& rt, Routine routine, const std::vector<Range>& rows, bool is_one_array);

    Routine routine_;
    std::size_t steps_;
    std::size_t cores_;            ///< 0 if there is a device.
    std::size_t widest_block_ = 1; ///< In tiles.
};

template <class Plan>
concept SharesMemory = requires(const Plan& plan) { plan.block_shape(0); };

template <class Operation>
const auto& codelet_of() {
    static const auto codelet = make_codelet<typename Operation::TileElement, Operation>(Operation::name);
    return codelet;
}

/// The cost of `share` of a product with these dimensions.
template <Number T>
Flops product_flops(std::size_t m, std::size_t n, std::size_t k, double share = 1) {
    return {(Complex<T> ? 8 : 2) * share * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k)};
}

template <class Tiled>
using TileList = std::vector<std::remove_cvref_t<decltype(std::declval<const Tiled&>()(0, 0))>>;

/// The tile of `a` that holds tile (`i`, `j`) of op(A).
decltype(auto) tile_of(const auto& a, Op op, std::size_t i, std::size_t j) {
    return op == Op::none ? a(i, j) : a(j, i);
}

} // namespace yoke::linalg::dense
