#pragma once

/// @file
/// A suite's results as text, as Markdown and as a plot. A ratio above 1 always means that the first contender wins.

#include "suite.hpp"

#include <optional>
#include <span>

namespace bench {

/// A contender's best value in one row, or nothing if every setting failed.
struct Outcome {
    std::string contender;
    std::optional<double> value{};
};

struct ReportLine {
    Row row;
    std::vector<Outcome> outcomes{};
};

/// `earlier` is searched for the row's baseline.
std::string as_text(const ReportLine& line, std::span<const ReportLine> earlier);
/// A table for each section and unit.
std::string as_markdown(const std::string& title, std::span<const ReportLine> lines);
/// A panel with a logarithmic axis for each of those tables that compares contenders.
std::string as_svg(const std::string& title, std::span<const ReportLine> lines);

} // namespace bench
