// A file is a line with a checksum of the rest, then the key, then the content.

#include "binary_cache.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <random>

namespace yoke::opencl {
namespace {

/// Each version has files of its own, so two versions of Yoke can share a directory.
constexpr int format_version = 1;

std::size_t checksum(std::string_view bytes) {
    return std::hash<std::string_view>{}(bytes);
}

/// Drivers trust a binary, and may crash on a damaged one.
std::string header_for(std::string_view body) {
    return fmt::format("yoke opencl {} {:016x}\n", format_version, checksum(body));
}

} // namespace

std::string read_file(const std::string& path) {
    std::string bytes(std::filesystem::file_size(path), '\0');
    if (!std::ifstream{path, std::ios::binary}.read(bytes.data(), std::ssize(bytes))) {
        throw std::system_error{errno, std::generic_category()};
    }
    return bytes;
}

CacheEntry::CacheEntry(const std::string& directory, std::string key)
    : key_{std::move(key) + '\0'},
      path_{fmt::format("{}/opencl/{:016x}.v{}", directory, checksum(key_), format_version)} {}

std::optional<std::string> CacheEntry::load() const try {
    const std::string file = read_file(path_);
    const std::string_view body = std::string_view{file}.substr(file.find('\n') + 1);
    if (!file.starts_with(header_for(body)) || !body.starts_with(key_)) return std::nullopt;
    return std::string{body.substr(key_.size())};
} catch (const std::exception&) {
    return std::nullopt;
}

void CacheEntry::store(std::string_view content) const {
    const std::string body = fmt::format("{}{}", key_, content);
    const std::filesystem::path draft = fmt::format("{}.{:08x}", path_, std::random_device{}());
    std::error_code error;
    std::filesystem::create_directories(draft.parent_path(), error);
    std::ofstream out{draft, std::ios::binary};
    out << header_for(body) << body;
    out.close();
    if (out) std::filesystem::rename(draft, path_, error);
    if (!out || error) std::filesystem::remove(draft, error);
}

} // namespace yoke::opencl
