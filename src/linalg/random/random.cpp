#include <yoke/linalg/random.hpp>

#include "linalg/codelet.hpp"
#include "linalg/random/operations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace yoke::linalg {
namespace {

/// Checks the arguments for filling `count` elements.
template <Real T>
Draw<T> make_draw(Distribution distribution, const RandomSource& source, std::size_t count) {
    constexpr double most_deviations = 9;
    const auto fits = [](double value) { return std::abs(value) <= std::numeric_limits<T>::max(); };
    const auto [shape, a, b] = distribution;
    if (count > std::numeric_limits<std::uint64_t>::max() - source.first) {
        throw UsageError{"fill_random would run past the end of its stream"};
    }

    Draw<T> draw{source.seed, source.stream, source.first};
    draw.is_gaussian = shape == Distribution::Shape::gaussian;
    if (draw.is_gaussian) {
        if (b < 0 || !fits(std::abs(a) + most_deviations * b)) {
            throw UsageError{fmt::format("fill_random cannot draw with a mean of {} and a deviation of {}", a, b)};
        }
        draw.offset = static_cast<T>(a);
        draw.scale = static_cast<T>(b);
    } else {
        if (!fits(a) || !fits(b) || !fits(b - a) || static_cast<T>(a) >= static_cast<T>(b)) {
            throw UsageError{fmt::format("fill_random cannot draw from the interval [{}, {})", a, b)};
        }
        draw.offset = static_cast<T>(a);
        draw.scale = static_cast<T>(b - a);
        draw.largest = std::nextafter(static_cast<T>(b), draw.offset);
    }
    return draw;
}

template <Real T>
void submit_draw(Runtime& rt, const Draw<T>& draw, const RandomSource& source, const auto& data, std::size_t count) {
    static const auto uniform = make_codelet<T, RandomFill<T>>("uniform");
    static const auto gaussian = make_codelet<T, RandomFill<T>>("gaussian");
    // Operations of any sort, for each byte.
    const double work = draw.is_gaussian ? 12 : 6;
    const auto submit = [&](const auto& step) {
        rt.submit(draw.is_gaussian ? gaussian : uniform, draw, step, write(data),
                  Flops{work * static_cast<double>(count * sizeof(T))});
    };
    source.step ? submit(*source.step) : submit(std::uint64_t{0});
}

} // namespace

template <Real T>
void fill_random(Runtime& rt, const BlockVector<T>& x, Distribution distribution, const RandomSource& source) {
    std::size_t count = 0;
    for (const Vector<T>& block : x) count += block.size();
    Draw<T> draw = make_draw<T>(distribution, source, count);
    for (const Vector<T>& block : x) {
        submit_draw(rt, draw, source, block, block.size());
        draw.first += block.size();
    }
}

template <Real T>
void fill_random(Runtime& rt, const TiledMatrix<T>& a, Distribution distribution, const RandomSource& source) {
    Draw<T> draw = make_draw<T>(distribution, source, a.rows() * a.cols());
    draw.column_stride = a.rows();
    for (std::size_t j = 0; j < a.tile_cols(); ++j) {
        for (std::size_t i = 0; i < a.tile_rows(); ++i) {
            draw.first = source.first + a.row_ranges()[i].first + a.col_ranges()[j].first * a.rows();
            if (const Matrix<T>& tile = a(i, j)) submit_draw(rt, draw, source, tile, tile.rows() * tile.cols());
        }
    }
}

template <Real T>
void fill_random(Runtime& rt, const Matrix<T>& a, Distribution distribution, const RandomSource& source) {
    const std::size_t block = block_size(rt, a.rows() * a.cols(), sizeof(T));
    if (block >= a.rows() * a.cols()) {
        return fill_random(rt, TiledMatrix<T>{{{0, a.rows()}}, {{0, a.cols()}}, {a}}, distribution, source);
    }
    const auto tiles = a.split(Blocks::of_size(block), Blocks::of_size(std::max<std::size_t>(block / a.rows(), 1)));
    fill_random(rt, tiles, distribution, source);
}

template void fill_random(Runtime&, const BlockVector<float>&, Distribution, const RandomSource&);
template void fill_random(Runtime&, const BlockVector<double>&, Distribution, const RandomSource&);
template void fill_random(Runtime&, const TiledMatrix<float>&, Distribution, const RandomSource&);
template void fill_random(Runtime&, const TiledMatrix<double>&, Distribution, const RandomSource&);
template void fill_random(Runtime&, const Matrix<float>&, Distribution, const RandomSource&);
template void fill_random(Runtime&, const Matrix<double>&, Distribution, const RandomSource&);

} // namespace yoke::linalg
