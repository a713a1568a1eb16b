#pragma once

#include <cstdint>
#include <string_view>

namespace yoke::linalg::io {

/// What can be said of a number that a file ends in, with no line break after it.
enum class LastNumber : std::uint8_t { whole, cut, unknown };

/// Compares it with up to `entries_before` lines before it. `end` is the end of the file, from the start of a line.
LastNumber judge_last_number(std::string_view end, std::uint64_t entries_before);

} // namespace yoke::linalg::io
