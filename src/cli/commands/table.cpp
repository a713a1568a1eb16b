#include "commands/table.hpp"

#include "text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace yoke::cli {
namespace {

std::size_t characters(const std::string& utf8) {
    return static_cast<std::size_t>(std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

} // namespace

Table::Table(const std::vector<std::string>& headings) : rows_(1) {
    for (const std::string& heading : headings) {
        is_figure_.push_back(heading.starts_with('>'));
        rows_.front().push_back(heading.substr(is_figure_.back() ? 1 : 0));
    }
}

void Table::add(const std::vector<std::string>& cells) {
    std::ranges::transform(cells, std::back_inserter(rows_.emplace_back()), printable);
}

void Table::print() const {
    std::vector<std::size_t> widths(is_figure_.size());
    for (const auto& row : rows_) {
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], characters(row[column]));
    }
    for (const auto& row : rows_) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - characters(row[column]), ' ');
            line += "  " + (is_figure_[column] ? padding + row[column] : row[column] + padding);
        }
        fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
    }
}

} // namespace yoke::cli
