#include <yoke/linalg/dft.hpp>

#include "linalg/codelet.hpp"
#include "linalg/dft/blocks.hpp"
#include "linalg/dft/operations.hpp"
#include "linalg/wide_vectors.hpp"

#include <yoke/loops.hpp>

#include <algorithm>
#include <cmath>

namespace yoke::linalg {

template <Complex T>
void Kernel<Dft<T>, cpu::Target>::operator()(DftBlock block, std::span<const T> x, std::span<T> y) const {
    with_wide_vectors([&] {
        loop::for_each(Range{0, y.size()}, DftBody<RealOf<T>>{}, block, parts_of(x.data()), parts_of(y.data()));
    });
}

std::size_t dft_block_size(const Runtime& rt, std::size_t n) {
    constexpr double blocks_of_fastest_worker = 4;
    constexpr std::size_t fewest_terms = std::size_t{1} << 16;

    double total = 0;
    double fastest = 1;
    for (const WorkerInfo& worker : rt.workers()) {
        total += worker.rates.flops;
        fastest = std::max(fastest, worker.rates.flops);
    }
    const auto blocks = static_cast<std::size_t>(std::max(1.0, std::round(blocks_of_fastest_worker * total / fastest)));
    const std::size_t length = std::max<std::size_t>(n, 1);
    return std::min(length, std::max((length - 1) / blocks + 1, fewest_terms / length));
}

template <Complex T>
void dft(Runtime& rt, const Vector<T>& x, const Vector<T>& y, DftOptions options) {
    static const auto codelet = make_codelet<T, Dft<T>>("dft");
    submit_dft(rt, codelet, x, y, options);
}

template void dft(Runtime&, const Vector<std::complex<float>>&, const Vector<std::complex<float>>&, DftOptions);
template void dft(Runtime&, const Vector<std::complex<double>>&, const Vector<std::complex<double>>&, DftOptions);

} // namespace yoke::linalg
