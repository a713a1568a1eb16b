// "1.5" may be whole, or what is left of "1.57". Only a format that gives every number as many digits tells them apart.

#include "last_number.hpp"

#include <algorithm>
#include <optional>

namespace yoke::linalg::io {
namespace {

/// What follows a number's decimal point.
struct Decimals {
    explicit Decimals(std::string_view line) {
        const std::string_view number = line.substr(line.find_last_of(" \t") + 1);
        all = number.substr(std::min(number.find('.'), number.size() - 1) + 1);
        fraction = all.substr(0, all.find_first_not_of("0123456789"));
    }

    /// Whether a person, or a program that prints the fewest digits, would have written less.
    [[nodiscard]] bool is_padded() const {
        const std::string_view exponent = all.substr(fraction.size());
        const bool has_needless_exponent = exponent.size() == 4 && exponent.substr(2) <= "03";
        return fraction.size() > 1 && (fraction.ends_with('0') || has_needless_exponent);
    }

    std::string_view all;
    std::string_view fraction;
};

/// Removes and returns the last line that holds more than a comment, without that.
std::optional<std::string_view> take_last_entry(std::string_view& text) {
    while (!text.empty()) {
        const std::size_t start = text.find_last_of("\r\n") + 1;
        std::string_view line = text.substr(start);
        text = text.substr(0, std::max<std::size_t>(start, 1) - 1);
        line = line.substr(0, line.find('%'));
        line = line.substr(0, line.find_last_not_of(" \t") + 1);
        if (!line.empty()) return line;
    }
    return std::nullopt;
}

} // namespace

LastNumber judge_last_number(std::string_view end, std::uint64_t entries_before) {
    const Decimals last{take_last_entry(end).value()};
    std::optional<Decimals> shortest;
    std::size_t digits = 0;
    bool is_padded = false;
    for (; entries_before > 0; --entries_before) {
        const auto line = take_last_entry(end);
        if (!line) break;
        const Decimals earlier{*line};
        if (shortest && earlier.fraction.size() != shortest->fraction.size()) return LastNumber::unknown;
        if (!shortest || earlier.all.size() < shortest->all.size()) shortest = earlier;
        digits += earlier.fraction.size();
        is_padded = is_padded || earlier.is_padded();
    }
    constexpr std::size_t more_than_chance = 6;
    if (!is_padded || digits < more_than_chance) return LastNumber::unknown;
    return last.all.size() < shortest->all.size() ? LastNumber::cut : LastNumber::whole;
}

} // namespace yoke::linalg::io
