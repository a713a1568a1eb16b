#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace yoke::cpu {

/// The tightest CPU quota on this process's cgroup (v1 or v2) and its ancestors, in cores, rounded up.
/// `root` is the directory that holds `proc` and `sys`.
std::optional<std::size_t> quota_in_cores(const std::filesystem::path& root = "/");

} // namespace yoke::cpu
