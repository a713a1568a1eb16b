#pragma once

// What the emulator shares with its runner, the process in which a loaded program runs.

#include "../limits.hpp"

#include <array>

namespace yoke::upmem::emulator {

/// The runner's command line. The first three are file descriptors.
enum class Argument : std::uint8_t { socket = 1, memory, image, dpus, milliseconds, end };

/// @name Each DPU's share of the memory file
/// The runner cannot touch the gaps that follow WRAM and MRAM.
/// @{
inline constexpr std::size_t gap_bytes = std::size_t{1} << 20;
inline constexpr std::size_t mram_position = wram_bytes + gap_bytes;
inline constexpr std::size_t dpu_stride = mram_position + mram_bytes + gap_bytes;
/// @}

using Text = std::array<char, 256>;

struct Request {
    enum class Type : std::uint8_t { find_symbol, launch };
    Type type;
    Text name;
};

/// The runner sends one when it has loaded the program, and one for each request. After a fault it exits.
struct Reply {
    Text fault;
    std::uint32_t address;
    std::uint32_t size;
    std::uint32_t found;
};

} // namespace yoke::upmem::emulator
