#pragma once

#include "trace/trace.hpp"

#include <filesystem>

namespace yoke::cli {

/// Reads the format of docs/trace-format.md. Every index in the result is in range, and the graph has no cycle.
/// Throws `FileError`.
Trace read_trace(const std::filesystem::path& path);

} // namespace yoke::cli
