#pragma once

#include "linalg/dft/body.hpp"

#include <yoke/linalg/dft.hpp>

#include <fmt/format.h>

namespace yoke::linalg {

/// Submits `codelet` for each block of `y`.
template <Complex T>
void submit_dft(Runtime& rt, const auto& codelet, const Vector<T>& x, const Vector<T>& y, DftOptions options) {
    const std::size_t n = x.size();
    if (y.size() != n) throw UsageError{fmt::format("dft needs vectors of one size, not {} and {}", n, y.size())};
    if (x == y) throw UsageError{"dft cannot work in place"};
    if (n == 0) return;

    const std::size_t size = options.block > 0 ? options.block : dft_block_size(rt, n);
    DftBlock block{n, 0, options.direction == DftDirection::backward};
    for (const Vector<T>& outputs : size < n ? y.split(Blocks::of_size(size)) : std::vector{y}) {
        const Flops flops{8 * static_cast<double>(n) * static_cast<double>(outputs.size())};
        rt.submit(codelet, block, read(x), write(outputs), flops);
        block.first += outputs.size();
    }
}

} // namespace yoke::linalg
