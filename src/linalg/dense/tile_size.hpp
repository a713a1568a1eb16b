#pragma once

#include <yoke/linalg/dense.hpp>

#include <array>

namespace yoke::linalg::dense {

/// The workers that a routine can use.
struct Processors {
    std::size_t cores = 0; ///< Those that run the CPU's kernels, which sim devices do too.
    std::size_t accelerators = 0;
    std::vector<const WorkerInfo*> devices;
};

Processors processors_for(const Runtime& rt, Routine routine);

/// How to cut the three dimensions of a product whose result is `m` by `n`.
std::array<Blocks, 3> gemm_blocks(const Runtime& rt, std::size_t m, std::size_t n, std::size_t k);

} // namespace yoke::linalg::dense
