#pragma once

// The files that keep cost models between runs: one for each model of hardware.

#include <yoke/files.hpp>
#include <yoke/models.hpp>

#include <optional>
#include <string>
#include <vector>

namespace yoke::detail {

/// Never throws, and warns once at most.
class CostCache {
public:
    /// With an empty directory it does nothing.
    explicit CostCache(const std::string& directory);

    [[nodiscard]] std::vector<SavedCost> load(const std::string& hardware);
    /// Replaces the file in one step, unless a later version of Yoke wrote it.
    void save(const std::string& hardware, const std::vector<SavedCost>& costs);

private:
    [[nodiscard]] std::filesystem::path file_for(const std::string& hardware) const;
    void warn(const FileError& error);

    std::filesystem::path directory_;
    std::vector<std::string> from_later_versions_;
    bool warned_ = false;
};

} // namespace yoke::detail
