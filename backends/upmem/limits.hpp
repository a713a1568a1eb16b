#pragma once

// The shape of a DPU, of UPMEM's v1A design.

#include <cstddef>
#include <cstdint>

namespace yoke::upmem {

inline constexpr std::size_t mram_bytes = std::size_t{64} << 20;
inline constexpr std::size_t wram_bytes = std::size_t{64} << 10;
inline constexpr std::size_t dpus_per_rank = 64;
inline constexpr std::size_t max_tasklets = 24;

/// Where MRAM starts among the addresses of a program's symbols. WRAM starts at 0.
inline constexpr std::uint32_t mram_origin = 0x08000000;

/// What the addresses and lengths of transfers are multiples of.
inline constexpr std::size_t mram_word = 8;
inline constexpr std::size_t wram_word = 4;

constexpr std::size_t word_at(std::size_t address) {
    return address >= mram_origin ? mram_word : wram_word;
}

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
    return (value + unit - 1) / unit * unit;
}

} // namespace yoke::upmem
