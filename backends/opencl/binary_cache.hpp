#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace yoke::opencl {

/// One entry of the cache on disk. `key` is all that the content depends on. No call fails: without a usable
/// directory, or with a damaged file, there is just no content.
class CacheEntry {
public:
    CacheEntry(const std::string& directory, std::string key);

    [[nodiscard]] std::optional<std::string> load() const;
    /// Replaces the file in one step.
    void store(std::string_view content) const;
    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string key_;
    std::string path_;
};

} // namespace yoke::opencl
