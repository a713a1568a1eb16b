#include "text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace yoke::cli {
namespace {

std::string scaled(double value, double step, std::initializer_list<const char*> units) {
    const auto* unit = units.begin();
    for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
    const bool is_whole = value >= 99.95 || (unit == units.begin() && value == std::floor(value));
    return fmt::format("{:.{}f} {}", value, is_whole ? 0 : value >= 9.995 ? 1 : 2, *unit);
}

} // namespace

std::string duration_text(double nanoseconds) {
    return scaled(nanoseconds, 1e3, {"ns", "µs", "ms", "s"});
}

std::string bytes_text(double bytes) {
    return scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string rate_text(double rate, std::string_view unit) {
    return scaled(rate, 1e3, {"", "k", "M", "G", "T", "P"}).append(unit);
}

std::string percent_text(double part, double whole) {
    if (part <= 0) return "0%";
    if (part >= whole) return "100%";
    const double percent = 100 * part / whole;
    return percent < 0.5 ? "under 1%" : percent >= 99.5 ? "over 99%" : fmt::format("{:.0f}%", percent);
}

std::string count_text(double count, std::string_view noun) {
    const auto whole = static_cast<std::uint64_t>(std::min(count, 0x1p63));
    return fmt::format("{} {}{}", fmt::group_digits(whole), noun, whole == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
    const std::string quoted = fmt::format("{:?}", text);
    std::string result;
    for (std::size_t index = 1; index + 1 < quoted.size(); ++index) {
        if (quoted[index] == '\\' && (quoted[index + 1] == '"' || quoted[index + 1] == '\\')) ++index;
        result += quoted[index];
    }
    return result;
}

} // namespace yoke::cli
