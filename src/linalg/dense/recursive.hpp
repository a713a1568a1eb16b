#pragma once

// Vendors tune gemm best. Halving a triangle leaves two triangles and a rectangle, so most of the work becomes gemm.

#include "kernels.hpp"

#include <utility>

namespace yoke::linalg::dense {

/// About half of `n`, at a multiple of the kernels' register blocks where it can be.
constexpr std::size_t first_half(std::size_t n) {
    constexpr std::size_t block = 16;
    return n < 2 * block ? n / 2 : (n + block) / (2 * block) * block;
}

/// `Kernels::trsm` for a triangle of any width.
template <class Kernels>
void trsm(const Kernels& kernels, System system, typename Kernels::In t, typename Kernels::InOut b) {
    if (t.rows() <= Kernels::trsm_leaf) return kernels.trsm(system, t, b);
    const std::size_t head = first_half(t.rows());
    const std::size_t tail = t.rows() - head;
    const auto joint = system.triangle == Triangle::lower ? t.block(head, 0, tail, head) : t.block(0, head, head, tail);

    Range early{0, head};
    Range late{head, tail};
    if (!system.is_forward()) std::swap(early, late);
    const auto triangle = [&](Range at) { return t.block(at.first, at.first, at.count, at.count); };
    const auto unknowns = [&](Range at) {
        return system.side == Side::left ? b.block(at.first, 0, at.count, b.cols())
                                         : b.block(0, at.first, b.rows(), at.count);
    };

    trsm(kernels, system, triangle(early), unknowns(early));
    if (system.side == Side::left) {
        kernels.gemm({system.op, Op::none, -1, 1}, joint, unknowns(early), unknowns(late));
    } else {
        kernels.gemm({Op::none, system.op, -1, 1}, unknowns(early), joint, unknowns(late));
    }
    trsm(kernels, system, triangle(late), unknowns(late));
}

} // namespace yoke::linalg::dense
