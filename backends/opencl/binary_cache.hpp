#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace yoke::opencl {

/// Throws `std::system_error`.
std::string read_file(const std::string& path);

/// One entry of the cache on disk. `key` is all that the content depends on. No call fails: without a usable
/// directory, or with a damaged file, there is just no content.
class CacheEntry {
public:
    CacheEntry(const std::string& directory, std::string key);

    [[nodiscard]] std::optional<std::string> load() const;
    /// Replaces the file in one step.
    void store(std::string_view content) const;

private:
    std::string key_;
    std::string path_;
};

} // namespace yoke::opencl
