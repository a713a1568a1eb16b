// A file is a line with a checksum of the rest, then the key, then the content.

#include "binary_cache.hpp"

#include <yoke/files.hpp>

#include <fmt/format.h>

namespace yoke::opencl {
namespace {

/// Each version has files of its own, so two versions of Yoke can share a directory.
constexpr int format_version = 1;
constexpr std::size_t largest_entry = std::size_t{256} << 20;

std::size_t checksum(std::string_view bytes) {
    return std::hash<std::string_view>{}(bytes);
}

/// Drivers trust a binary, and may crash on a damaged one.
std::string header_for(std::string_view body) {
    return fmt::format("yoke opencl {} {:016x}\n", format_version, checksum(body));
}

} // namespace

CacheEntry::CacheEntry(const std::string& directory, std::string key)
    : key_{std::move(key) + '\0'},
      path_{fmt::format("{}/opencl/{:016x}.v{}", directory, checksum(key_), format_version)} {}

std::optional<std::string> CacheEntry::load() const try {
    const std::string file = InputFile::regular(path_).read_all(largest_entry);
    const std::string_view body = std::string_view{file}.substr(file.find('\n') + 1);
    if (!file.starts_with(header_for(body)) || !body.starts_with(key_)) return std::nullopt;
    return std::string{body.substr(key_.size())};
} catch (const FileError&) {
    return std::nullopt;
}

void CacheEntry::store(std::string_view content) const try {
    const std::string body = fmt::format("{}{}", key_, content);
    write_cache_file(path_, header_for(body) + body);
} catch (const FileError&) { // NOLINT(bugprone-empty-catch): the next run compiles the program again
}

} // namespace yoke::opencl
