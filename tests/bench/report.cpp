#include "report.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace bench {
namespace {

using Names = std::vector<std::string>;

/// The lines of one section and unit.
struct Table {
    std::string heading;
    std::vector<ReportLine> lines{};
    Names contenders{};
};

/// Adds `name` if it is new.
std::size_t place_among(Names& names, const std::string& name) {
    const auto place = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (place == names.size()) names.push_back(name);
    return place;
}

std::vector<Table> tables_of(std::span<const ReportLine> lines) {
    Names headings;
    std::vector<Table> tables;
    for (const ReportLine& line : lines) {
        const std::string heading = line.row.section + (line.row.section.empty() ? "" : ", ") + line.row.unit.name;
        const std::size_t place = place_among(headings, heading);
        if (place == tables.size()) tables.push_back({heading});
        tables[place].lines.push_back(line);
        for (const Outcome& outcome : line.outcomes) place_among(tables[place].contenders, outcome.contender);
    }
    return tables;
}

std::string figure(std::optional<double> value) {
    if (!value) return "FAILED";
    if (std::isinf(*value)) return "not reached";
    return fmt::format("{:.{}f}", *value, *value < 10 ? 3 : 1);
}

/// How many times better the first contender is than `other`.
std::optional<double> advantage(const ReportLine& line, const Outcome& other) {
    const std::optional<double> first = line.outcomes.front().value;
    if (!first || !other.value) return std::nullopt;
    const double ratio = line.row.unit.is_rate ? *first / *other.value : *other.value / *first;
    return std::isnan(ratio) ? std::nullopt : std::optional{ratio};
}

/// The first contender against the best of the others.
struct Verdict {
    std::string text;
    bool is_loss = false;
};

Verdict verdict_on(const ReportLine& line) {
    double least = std::numeric_limits<double>::infinity();
    for (const Outcome& other : std::span{line.outcomes}.subspan(1)) {
        least = std::min(least, advantage(line, other).value_or(least));
    }
    if (std::isinf(least)) return {};
    if (least == 0) return {"loses", true};
    if (least < 1) return {fmt::format("loses by {:.2f}x", 1 / least), true};
    return {fmt::format("wins by {:.2f}x", least)};
}

std::string markdown_of(const Table& table) {
    const bool compares = table.contenders.size() > 1;
    std::string text = fmt::format("| {} | {} |", table.heading, fmt::join(table.contenders, " | "));
    if (compares) text += fmt::format(" Against the best other, {} |", table.contenders.front());
    text += "\n|---|";
    for (std::size_t i = 0; i < table.contenders.size() + (compares ? 1 : 0); ++i) text += "---|";
    for (const ReportLine& line : table.lines) {
        text += fmt::format("\n| {} |", line.row.name);
        for (const std::string& contender : table.contenders) {
            const auto outcome = std::ranges::find(line.outcomes, contender, &Outcome::contender);
            text += outcome == line.outcomes.end() ? " |" : fmt::format(" {} |", figure(outcome->value));
        }
        const Verdict verdict = verdict_on(line);
        if (compares) text += fmt::format(" {0}{1}{0} |", verdict.is_loss ? "**" : "", verdict.text);
    }
    return text + "\n";
}

/// A drawing that grows downwards.
class Plot {
public:
    explicit Plot(const std::string& title) { label(margin, title, "font-weight='bold' font-size='15'"); }

    void add(const Table& table) {
        y_ += 2 * line_height;
        label(margin, table.heading, "font-weight='bold'");
        label(axis_end + margin, table.contenders.front() + " against the best other");
        add_legend(table);
        add_axis(table);
        for (const ReportLine& line : table.lines) add_line(line);
    }

    [[nodiscard]] std::string svg() const {
        return fmt::format("<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' font-family='sans-serif' "
                           "font-size='13'>\n<rect width='{0}' height='{1}' fill='white'/>\n{2}</svg>\n",
                           width, y_ + line_height, body_);
    }

private:
    static constexpr double margin = 16;
    static constexpr double line_height = 22;
    static constexpr double axis_start = 170;
    static constexpr double axis_end = 690;
    static constexpr double width = 900;

    static bool has_place(const Outcome& outcome) { return outcome.value > 0 && std::isfinite(*outcome.value); }

    [[nodiscard]] double x_of(double exponent) const {
        return std::lerp(axis_start, axis_end, (exponent - lowest_) / (highest_ - lowest_));
    }

    void label(double x, const std::string& text, std::string_view style = "") {
        body_ += fmt::format("<text x='{:.0f}' y='{}' {}><![CDATA[{}]]></text>\n", x, y_ + 4, style, text);
    }

    void rule(double from_x, double from_y, double to_x, double to_y) {
        body_ += fmt::format("<path d='M{:.0f} {} L{:.0f} {}' stroke='#ddd'/>\n", from_x, from_y, to_x, to_y);
    }

    /// Marks differ in outline as well as in colour.
    void mark(double x, const std::string& contender) {
        constexpr std::array outlines{"m-6 0 a6 6 0 0 0 12 0 a6 6 0 0 0 -12 0", "m-5 -5 h10 v10 h-10",
                                      "m0 -6 l6 11 h-12", "m0 6 l6 -11 h-12", "m0 -7 l6 7 l-6 7 l-6 -7"};
        constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#555555", "#56b4e9"};
        const std::size_t place = place_among(marked_, contender);
        body_ += fmt::format("<path d='M{:.1f} {} {} z' fill='{}' fill-opacity='0.85'/>\n", x, y_,
                             outlines[place % outlines.size()], colours[place % colours.size()]);
    }

    void add_legend(const Table& table) {
        y_ += line_height;
        double x = axis_start;
        for (const std::string& contender : table.contenders) {
            mark(x, contender);
            label(x + 10, contender);
            x += 36 + 8 * static_cast<double>(contender.size());
        }
    }

    /// Spans whole powers of ten, 1 among them.
    void add_axis(const Table& table) {
        lowest_ = 0;
        highest_ = 1;
        for (const ReportLine& line : table.lines) {
            for (const Outcome& outcome : line.outcomes) {
                if (!has_place(outcome)) continue;
                lowest_ = std::min(lowest_, static_cast<int>(std::floor(std::log10(*outcome.value))));
                highest_ = std::max(highest_, static_cast<int>(std::ceil(std::log10(*outcome.value))));
            }
        }
        y_ += line_height;
        const double bottom = y_ + line_height * (static_cast<double>(table.lines.size()) + 0.5);
        for (int exponent = lowest_; exponent <= highest_; ++exponent) {
            label(x_of(exponent), fmt::format("{:g}", std::pow(10.0, exponent)), "text-anchor='middle'");
            rule(x_of(exponent), y_ + line_height / 2, x_of(exponent), bottom);
        }
    }

    void add_line(const ReportLine& line) {
        y_ += line_height;
        label(margin, line.row.name);
        rule(axis_start, y_, axis_end, y_);
        for (const Outcome& outcome : line.outcomes) {
            if (has_place(outcome)) mark(x_of(std::log10(*outcome.value)), outcome.contender);
        }
        const Verdict verdict = verdict_on(line);
        label(axis_end + margin, verdict.text, verdict.is_loss ? "fill='#c00000' font-weight='bold'" : "");
    }

    std::string body_;
    Names marked_;
    double y_ = line_height;
    int lowest_ = 0; ///< The exponents at the ends of the current axis.
    int highest_ = 1;
};

} // namespace

std::string as_text(const ReportLine& line, std::span<const ReportLine> earlier) {
    const Outcome& first = line.outcomes.front();
    std::string text =
        fmt::format("{:<28}{:<9} | {} {:>7}", line.row.name, line.row.unit.name, first.contender, figure(first.value));
    for (const ReportLine& other : earlier) {
        const std::optional<double> baseline = other.outcomes.front().value;
        if (other.row.name != line.row.baseline || !baseline || !first.value) continue;
        text += fmt::format(" = {:.2f} x {}", *first.value / *baseline, line.row.baseline);
    }
    for (const Outcome& other : std::span{line.outcomes}.subspan(1)) {
        text += fmt::format(" | {} {:>7}", other.contender, figure(other.value));
        if (const auto ratio = advantage(line, other)) text += fmt::format(" ({:.2f}x)", *ratio);
    }
    return text + "\n";
}

std::string as_markdown(const std::string& title, std::span<const ReportLine> lines) {
    std::string text = title + "\n";
    for (const Table& table : tables_of(lines)) text += "\n" + markdown_of(table);
    return text;
}

std::string as_svg(const std::string& title, std::span<const ReportLine> lines) {
    Plot plot{title};
    for (const Table& table : tables_of(lines)) {
        if (table.contenders.size() > 1) plot.add(table);
    }
    return plot.svg();
}

} // namespace bench
