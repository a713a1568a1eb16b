#pragma once

// From Philox's bits to numbers. So that every processor gets the same ones, this uses only operations that IEEE 754
// rounds exactly, and is compiled without fusing them.

#include "linalg/random/operations.hpp"
#include "linalg/random/philox.hpp"
#include "linalg/unit_circle.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

namespace yoke::linalg {

/// How many numbers one call of Philox gives. Group g holds the positions from g times this.
template <Real T>
inline constexpr unsigned group_size = sizeof(RandomWords) / sizeof(T);

template <Real T>
using Group = std::array<T, group_size<T>>;

template <Real T>
using BitsOf = std::conditional_t<std::same_as<T, float>, std::uint32_t, std::uint64_t>;

template <Real T>
inline constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;

template <Real T>
YOKE_HOST_DEVICE BitsOf<T> bits_at(const RandomWords& words, unsigned index) {
    if constexpr (std::same_as<T, float>) {
        return words[index];
    } else {
        return std::uint64_t{words[2 * index + 1]} << 32 | words[2 * index];
    }
}

/// The high bits, as a fraction in [0, 1).
template <Real T>
YOKE_HOST_DEVICE T fraction_of(BitsOf<T> bits) {
    return std::bit_cast<T>(std::bit_cast<BitsOf<T>>(T{1}) | bits >> (8 * sizeof(T) - fraction_bits<T>)) - 1;
}

/// A fraction in (0, 1]. The smallest sets how far a Gaussian's tails reach, so a float uses more bits than it holds.
template <Real T>
YOKE_HOST_DEVICE T positive_fraction_of(BitsOf<T> bits) {
    if constexpr (std::same_as<T, float>) {
        return (static_cast<float>(static_cast<std::int32_t>(bits >> 1)) + 0.5F) * 0x1p-31F;
    } else {
        return 1 - fraction_of<T>(bits);
    }
}

/// In s², the Taylor series of log((1 + s) / (1 - s)) / s.
struct LogSeries {
    YOKE_HOST_DEVICE static constexpr double coefficient(int term) { return 2.0 / (2 * term + 1); }
};

/// The natural logarithm of a positive, normal number.
template <Real T>
YOKE_HOST_DEVICE T logarithm(T x) {
    using Bits = BitsOf<T>;
    // x is 2 to the `exponent` times `rest`, which is from √½ to √2.
    const auto lowest = std::bit_cast<Bits>(std::numbers::sqrt2_v<T> / 2);
    const Bits shifted = std::bit_cast<Bits>(x) + (std::bit_cast<Bits>(T{1}) - lowest);
    const int exponent = static_cast<int>(shifted >> fraction_bits<T>) - (std::numeric_limits<T>::max_exponent - 1);
    const T rest = std::bit_cast<T>((shifted & ((Bits{1} << fraction_bits<T>)-1)) + lowest);

    const T s = (rest - 1) / (rest + 1);
    constexpr int terms = std::same_as<T, float> ? 5 : 10;
    return static_cast<T>(exponent) * std::numbers::ln2_v<T> + s * power_series<LogSeries, terms>(s * s);
}

/// Two independent standard normal numbers, by Box and Muller's transform.
template <Real T>
YOKE_HOST_DEVICE Point<T> normal_pair(BitsOf<T> for_radius, BitsOf<T> for_angle) {
    const T radius = std::sqrt(-2 * logarithm(positive_fraction_of<T>(for_radius)));
    const Point<T> direction =
        on_unit_circle(static_cast<std::uint32_t>(for_angle), fraction_of<T>(for_angle) - T{0.5});
    return {radius * direction.x, radius * direction.y};
}

template <bool IsGaussian, Real T>
YOKE_HOST_DEVICE Group<T> make_group(const Draw<T>& draw, std::uint64_t group) {
    const RandomWords words = philox(draw.seed, draw.stream, group);
    Group<T> numbers;
    if constexpr (IsGaussian) {
        for (unsigned i = 0; i < group_size<T>; i += 2) {
            const Point<T> pair = normal_pair<T>(bits_at<T>(words, i), bits_at<T>(words, i + 1));
            numbers[i] = draw.offset + draw.scale * pair.x;
            numbers[i + 1] = draw.offset + draw.scale * pair.y;
        }
    } else {
        for (unsigned i = 0; i < group_size<T>; ++i) {
            const T number = draw.offset + draw.scale * fraction_of<T>(bits_at<T>(words, i));
            numbers[i] = number < draw.largest ? number : draw.largest;
        }
    }
    return numbers;
}

} // namespace yoke::linalg
