#include "render.hpp"

#include <fmt/format.h>

namespace bench {
namespace {

using Cells = std::vector<std::string>;

std::string row_of(const Cells& cells) {
    return fmt::format("| {} |\n", fmt::join(cells, " | "));
}

std::string header_of(const Cells& cells) {
    return row_of(cells) + fmt::format("|{}|\n", fmt::join(Cells(cells.size(), "---"), "|"));
}

std::string cell_of(const std::optional<Verdict>& verdict) {
    if (!verdict) return "";
    return verdict->is_loss() ? "**" + verdict->text() + "**" : verdict->text();
}

/// A long table of one contender, in three parts side by side.
std::string folded(const Table& table) {
    constexpr std::size_t parts = 3;
    const std::size_t height = (table.lines.size() + parts - 1) / parts;
    std::string text = header_of({table.section, table.unit.name, "", table.unit.name, "", table.unit.name});
    for (std::size_t top = 0; top < height; ++top) {
        Cells cells;
        for (std::size_t index = top; index < table.lines.size(); index += height) {
            cells.push_back(table.lines[index].name);
            cells.push_back(figure(table.lines[index].outcomes.front().value));
        }
        cells.resize(2 * parts);
        text += row_of(cells);
    }
    return text;
}

} // namespace

std::string as_markdown(const Table& table) {
    const Cells contenders = table.contenders();
    if (contenders.size() == 1 && table.lines.size() > 8) return folded(table);
    const bool judges =
        std::ranges::any_of(table.lines, [&](const Line& line) { return table.verdict_on(line).has_value(); });
    Cells header{table.heading()};
    header.insert(header.end(), contenders.begin(), contenders.end());
    if (judges) header.push_back(contenders.front() + " against the best rival");
    std::string text = header_of(header);
    for (const Line& line : table.lines) {
        Cells cells{line.name};
        for (const std::string& contender : contenders) {
            const auto outcome = std::ranges::find(line.outcomes, contender, &Outcome::contender);
            cells.push_back(outcome == line.outcomes.end() ? "" : figure(outcome->value));
        }
        if (judges) cells.push_back(cell_of(table.verdict_on(line)));
        text += row_of(cells);
    }
    return text;
}

std::string as_summary(std::span<const Excerpt> rows) {
    std::string text = header_of({"", "Yoke", "Rivals", "Against the best, Yoke"});
    for (const auto& [label, table, line] : rows) {
        Cells rivals;
        for (const Outcome& other : std::span{line->outcomes}.subspan(1)) {
            if (other.is_rival) rivals.push_back(other.contender + " " + figure(other.value));
        }
        text += row_of({label + ", " + table->unit.name, figure(line->outcomes.front().value),
                        fmt::to_string(fmt::join(rivals, "; ")), cell_of(table->verdict_on(*line))});
    }
    return text;
}

std::string as_score(std::span<const Excerpt> rows, std::size_t listed) {
    std::size_t judged = 0;
    std::size_t wins = 0;
    std::vector<std::pair<double, Excerpt>> losses;
    for (const Excerpt& row : rows) {
        const std::optional<Verdict> verdict = row.table->verdict_on(*row.line);
        if (!verdict) continue;
        ++judged;
        if (verdict->is_win()) ++wins;
        if (verdict->is_loss()) losses.emplace_back(verdict->advantage, row);
    }
    std::string text = fmt::format("Of {} comparisons with the best rival, Yoke wins {}, ties {} and loses {}.\n",
                                   judged, wins, judged - wins - losses.size(), losses.size());
    std::ranges::stable_sort(losses, {}, [](const auto& loss) { return loss.first; });
    std::vector<Excerpt> worst;
    for (const auto& loss : std::span{losses}.first(std::min(listed, losses.size()))) worst.push_back(loss.second);
    return worst.empty() ? text : text + "\n" + as_summary(worst);
}

} // namespace bench
