#pragma once

// Vendors tune gemm best. Halving a triangle leaves two triangles and a rectangle, so most of the work becomes gemm.

#include <cstddef>

namespace yoke::linalg {

/// About half of `n`, at a multiple of the kernels' register blocks where it can be.
constexpr std::size_t first_half(std::size_t n) {
    constexpr std::size_t block = 16;
    return n < 2 * block ? n / 2 : (n + block) / (2 * block) * block;
}

/// B = B L⁻ᵀ.
template <class Kernels>
void trsm(const Kernels& kernels, typename Kernels::In l, typename Kernels::InOut b) {
    if (l.rows() <= Kernels::trsm_leaf) return kernels.trsm(l, b);
    const std::size_t head = first_half(l.rows());
    const std::size_t tail = l.rows() - head;
    const auto left = b.block(0, 0, b.rows(), head);
    const auto right = b.block(0, head, b.rows(), tail);
    trsm(kernels, l.block(0, 0, head, head), left);
    kernels.gemm(left, l.block(head, 0, tail, head), right);
    trsm(kernels, l.block(head, head, tail, tail), right);
}

} // namespace yoke::linalg
