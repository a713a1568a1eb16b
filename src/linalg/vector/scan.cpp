#include "linalg/codelet.hpp"
#include "linalg/vector/blocks.hpp"
#include "linalg/vector/operations.hpp"

namespace yoke::linalg {
namespace {

/// One scalar, or none.
template <Integer T>
using Carry = std::span<const Scalar<T>>;

template <Integer T>
void scan_block(Runtime& rt, const Vector<T>& in, const Vector<T>& out, Carry<T> before = {}, Carry<T> after = {}) {
    static const auto codelet = make_codelet<T, Scan<T>>("scan");
    rt.submit(codelet, read(in), write(out), read(before), write(after));
}

/// Each block starts from the last sum of the one before. That reads the data once, on one worker at a time.
template <Integer T>
void scan_in_turn(Runtime& rt, const BlockVector<T>& in, const BlockVector<T>& out) {
    std::vector<Scalar<T>> before;
    for (std::size_t block = 0; block < in.size(); ++block) {
        std::vector<Scalar<T>> after;
        if (block + 1 < in.size()) after.push_back(rt.scalar<T>());
        scan_block<T>(rt, in[block], out[block], before, after);
        before = std::move(after);
    }
}

/// Totals the blocks, scans the totals, and scans each block from its own. That reads the data twice, on all workers.
template <Integer T>
void reduce_scan_scan(Runtime& rt, const BlockVector<T>& in, const BlockVector<T>& out) {
    static const auto total = make_codelet<T, Total<T>>("total");
    const Vector<T> totals = rt.vector<T>(in.size() - 1); // nothing follows the last block
    std::vector<Piece<ScalarLayout<T>>> pieces(totals.size());
    for (std::size_t block = 0; block < pieces.size(); ++block) pieces[block].offsets = {block * sizeof(T)};
    const std::vector<Scalar<T>> sums = totals.partition(pieces);

    for (std::size_t block = 0; block < sums.size(); ++block) rt.submit(total, read(in[block]), write(sums[block]));
    scan_block(rt, totals, totals);
    scan_block(rt, in.front(), out.front());
    for (std::size_t block = 1; block < in.size(); ++block) {
        scan_block<T>(rt, in[block], out[block], {&sums[block - 1], 1});
    }
}

template <Integer T>
BlockVector<T> without_empty_blocks(BlockVector<T> blocks) {
    std::erase_if(blocks, [](const Vector<T>& block) { return block.size() == 0; });
    return blocks;
}

} // namespace

template <Integer T>
void scan(Runtime& rt, const BlockVector<T>& in, const BlockVector<T>& out) {
    require_cut_alike("scan", in, out);
    const BlockVector<T> sources = without_empty_blocks(in);
    const bool has_work_to_share = sources.size() > 1 && rt.workers().size() > 1 && accelerator_count(rt) != 1;
    (has_work_to_share ? reduce_scan_scan<T> : scan_in_turn<T>)(rt, sources, without_empty_blocks(out));
}

template void scan(Runtime&, const BlockVector<std::int32_t>&, const BlockVector<std::int32_t>&);
template void scan(Runtime&, const BlockVector<std::uint32_t>&, const BlockVector<std::uint32_t>&);
template void scan(Runtime&, const BlockVector<std::int64_t>&, const BlockVector<std::int64_t>&);
template void scan(Runtime&, const BlockVector<std::uint64_t>&, const BlockVector<std::uint64_t>&);

} // namespace yoke::linalg
