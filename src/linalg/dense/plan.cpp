#include "plan.hpp"

#include "tile_size.hpp"

#include <algorithm>

namespace yoke::linalg::dense {

OneNode::OneNode(const Runtime& rt, Routine routine, std::size_t steps) : routine_{routine}, steps_{steps} {
    const Processors processors = processors_for(rt, routine);
    cores_ = processors.devices.empty() ? processors.cores : 0;
}

// More levels would keep `auto` from ordering for reuse.
Priority OneNode::priority(std::size_t i, std::size_t j, std::size_t k) const {
    if (routine_ == Routine::gemm) return {0};
    if (routine_ == Routine::cholesky) return {i == k ? 1 : 0};
    if (j == k) return {2};
    return {j == k + 1 ? 1 : 0};
}

std::size_t OneNode::panel_cores(std::size_t rows, std::size_t cols) const {
    constexpr std::size_t least_share = 4'000'000; // operations that repay gathering one more member
    if (cols == 0) return 1;
    return std::max<std::size_t>(1, std::min({cores_ / 4, rows * cols * cols / least_share, rows / cols}));
}

} // namespace yoke::linalg::dense
