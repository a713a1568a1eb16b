#include "render.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace bench {
namespace {

/// A drawing that grows downwards.
class Plot {
public:
    explicit Plot(const std::string& title) { label(margin, title); }

    void add(const Table& table) {
        y_ += 2 * line_height;
        label(margin, table.heading(), "font-weight='bold'");
        label(axis_end + margin, table.contenders().front() + " against the best rival");
        add_legend(table);
        add_axis(table);
        for (const Line& line : table.lines) add_line(table, line);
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
        const auto place = static_cast<std::size_t>(std::ranges::find(marked_, contender) - marked_.begin());
        if (place == marked_.size()) marked_.push_back(contender);
        body_ += fmt::format("<path d='M{:.1f} {} {} z' fill='{}' fill-opacity='0.85'/>\n", x, y_,
                             outlines[place % outlines.size()], colours[place % colours.size()]);
    }

    void add_legend(const Table& table) {
        y_ += line_height;
        double x = axis_start;
        for (const std::string& contender : table.contenders()) {
            mark(x, contender);
            label(x + 10, contender);
            x += 36 + 8 * static_cast<double>(contender.size());
        }
    }

    /// Spans whole powers of ten, 1 among them.
    void add_axis(const Table& table) {
        lowest_ = 0;
        highest_ = 1;
        for (const Line& line : table.lines) {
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

    void add_line(const Table& table, const Line& line) {
        y_ += line_height;
        label(margin, line.name);
        rule(axis_start, y_, axis_end, y_);
        for (const Outcome& outcome : line.outcomes) {
            if (has_place(outcome)) mark(x_of(std::log10(*outcome.value)), outcome.contender);
        }
        if (const auto verdict = table.verdict_on(line)) {
            label(axis_end + margin, verdict->text(), verdict->is_loss() ? "fill='#c00000' font-weight='bold'" : "");
        }
    }

    std::string body_;
    std::vector<std::string> marked_;
    double y_ = line_height;
    int lowest_ = 0; ///< The exponents at the ends of the current axis.
    int highest_ = 1;
};

} // namespace

std::string as_svg(const std::string& title, std::span<const Table> tables) {
    Plot plot{title};
    for (const Table& table : tables) plot.add(table);
    return plot.svg();
}

} // namespace bench
