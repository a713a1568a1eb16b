#pragma once

#include "analysis/analysis.hpp"

#include <yoke/files.hpp>

namespace yoke::cli {

/// Writes what the timeline draws, as JSON that holds only numbers. lanes.js reads it.
void write_rows(const Analysis& analysis, OutputFile& out);

} // namespace yoke::cli
