#pragma once

#include "analysis/analysis.hpp"

namespace yoke::cli {

/// All the text of the page, and the figures outside its timeline. Times are nanoseconds from the start of the run.
std::string summary_json(const Analysis& analysis, std::string_view title);

} // namespace yoke::cli
