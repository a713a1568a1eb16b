#pragma once

// Figures and names, as people read them.

#include <string>
#include <string_view>

namespace yoke::cli {

/// Three digits and a unit, such as "1.25 ms".
std::string duration_text(double nanoseconds);
std::string bytes_text(double bytes);
/// With a decimal prefix, such as "42.0 GB/s" for the unit "B/s".
std::string rate_text(double rate, std::string_view unit);
/// Only a whole is "100%", and only nothing is "0%".
std::string percent_text(double part, double whole);
/// Such as "1 task" or "12,000 tasks".
std::string count_text(double count, std::string_view noun);

/// With escapes in place of the characters that a terminal would obey or hide.
std::string printable(std::string_view text);

} // namespace yoke::cli
