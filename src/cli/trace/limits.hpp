#pragma once

// The most that a trace may hold. docs/tool.md lists these.

#include <cstddef>

namespace yoke::cli::limits {

inline constexpr std::size_t events = 200'000'000;
inline constexpr std::size_t list_items = 50'000'000;
inline constexpr std::size_t workers = 65'536;
inline constexpr std::size_t ranks = workers;
inline constexpr double microseconds = 8.64e12; // a hundred days
inline constexpr double bytes = 1e18;

inline constexpr std::size_t text_bytes = std::size_t{1} << 20;
inline constexpr std::size_t members = 64;
inline constexpr std::size_t depth = 64;

} // namespace yoke::cli::limits
