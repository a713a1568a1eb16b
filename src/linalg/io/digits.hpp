#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace yoke::linalg::io {

inline constexpr std::size_t digits_at_once = sizeof(std::uint64_t);

struct Digits {
    std::uint32_t value;
    unsigned count;
};

/// The decimal digits that start the `digits_at_once` bytes at `text`. It has no branch on how many there are, which
/// in an unsorted file the processor could not predict.
[[gnu::always_inline]] inline Digits leading_digits(const char* text) {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, text, sizeof bytes);
    bytes ^= '0' * each_byte;
    const std::uint64_t above_nine = (bytes | (bytes + (0x80 - 10) * each_byte)) & 0x80 * each_byte;
    const auto count = static_cast<unsigned>(std::countr_zero(above_nine)) / 8;
    if (count == 0) return {0, 0};

    // Pads with leading zeros, then joins neighbours into pairs, fours and the whole.
    bytes <<= 64 - 8 * count;
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF'00FF'00FF'00FF;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000'FFFF'0000'FFFF;
    return {static_cast<std::uint32_t>(bytes * 10'000 + (bytes >> 32)), count};
}

} // namespace yoke::linalg::io
