#include "linalg/random/groups.hpp"
#include "linalg/wide_vectors.hpp"

#include <algorithm>

namespace yoke::linalg {
namespace {

/// Takes a copy of `draw`, which the compiler then knows that no store changes.
template <bool IsGaussian, Real T>
void fill_run(Draw<T> draw, std::uint64_t position, std::span<T> out) {
    constexpr std::size_t size = group_size<T>;
    while (!out.empty()) {
        const std::uint64_t group = position / size;
        const std::size_t skipped = position % size;
        std::size_t count = out.size() / size * size;
        if (skipped == 0 && count > 0) {
            for (std::size_t step = 0; step < count / size; ++step) {
                const Group<T> numbers = make_group<IsGaussian>(draw, group + step);
                for (std::size_t i = 0; i < size; ++i) out[step * size + i] = numbers[i];
            }
        } else {
            count = std::min(out.size(), size - skipped);
            std::copy_n(make_group<IsGaussian>(draw, group).begin() + skipped, count, out.begin());
        }
        position += count;
        out = out.subspan(count);
    }
}

} // namespace

template <Real T>
void Kernel<RandomFill<T>, cpu::Target>::fill(const Draw<T>& draw, MatrixView<T> out) {
    with_wide_vectors([&] {
        for (std::size_t col = 0; col < out.cols(); ++col) {
            const std::uint64_t position = draw.first + col * draw.column_stride;
            const std::span<T> column{out.data() + col * out.ld(), out.rows()};
            draw.is_gaussian ? fill_run<true>(draw, position, column) : fill_run<false>(draw, position, column);
        }
    });
}

template struct Kernel<RandomFill<float>, cpu::Target>;
template struct Kernel<RandomFill<double>, cpu::Target>;

} // namespace yoke::linalg
