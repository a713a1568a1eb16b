#pragma once

#include "analysis/verdict.hpp"

#include <yoke/files.hpp>

namespace yoke::cli {

/// Writes the report as one HTML page that loads nothing else.
void write_page(const Analysis& analysis, std::string_view title, OutputFile& out);

} // namespace yoke::cli
