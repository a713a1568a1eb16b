#pragma once

/// @file
/// Random numbers from the counter-based generator Philox4x32-10. A number depends only on its seed, stream and
/// position, so it has the same bits however the data is cut and whichever worker makes it.
/// The library has these functions if it was built with Random123 or CUDA.

#include <yoke/linalg/number.hpp>
#include <yoke/linalg/vector.hpp>
#include <yoke/runtime.hpp>

#include <cstdint>

namespace yoke::linalg {

/// A place in one of 2¹²⁸ independent sequences. Give each purpose or time step a `stream` of its own.
struct RandomSource {
    std::uint64_t seed = 0;
    std::uint64_t stream = 0;
    std::uint64_t first = 0; ///< The position of the first number.
    /// Is added to `stream`, so that each replay of a recorded fill can have other numbers.
    std::optional<Parameter<std::uint64_t>> step{};
};

/// How the numbers of a fill are spread. Make one with `uniform` or `gaussian`.
struct Distribution {
    enum class Shape : std::uint8_t { uniform, gaussian };

    /// From `low` up to, but never, `high`.
    static constexpr Distribution uniform(double low = 0, double high = 1) { return {Shape::uniform, low, high}; }
    static constexpr Distribution gaussian(double mean = 0, double deviation = 1) {
        return {Shape::gaussian, mean, deviation};
    }

    Shape shape;
    double low_or_mean;
    double high_or_deviation;
};

/// @name Overwriting data with consecutive numbers of a sequence
/// @{

/// A matrix is numbered column by column. Each block or tile is one task, and tiles that are empty handles are skipped.
/// Throws `UsageError` if the interval is empty, the deviation is negative, or a number could overflow `T`.
template <Real T>
YOKE_API void fill_random(Runtime& rt, const BlockVector<T>& x, Distribution distribution, const RandomSource& source);

template <Real T>
YOKE_API void fill_random(Runtime& rt, const TiledMatrix<T>& a, Distribution distribution, const RandomSource& source);

template <Real T>
void fill_random(Runtime& rt, const Vector<T>& x, Distribution distribution, const RandomSource& source) {
    fill_random(rt, split(rt, x), distribution, source);
}

template <Real T>
YOKE_API void fill_random(Runtime& rt, const Matrix<T>& a, Distribution distribution, const RandomSource& source);
/// @}

} // namespace yoke::linalg
