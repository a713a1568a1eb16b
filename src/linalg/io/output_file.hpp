#pragma once

#include "descriptor.hpp"

#include <filesystem>
#include <string_view>

namespace yoke::linalg::io {

/// New contents for a file, which replace the old ones all at once or not at all.
/// A pipe, a device or the program's own output cannot be replaced, and is written directly.
class OutputFile {
public:
    explicit OutputFile(std::filesystem::path path);

    void write(std::string_view text);
    /// Without this call, the old contents stay.
    void commit();

private:
    /// The file that collects the new contents. It is removed unless its path is cleared.
    struct Draft {
        Draft() = default;
        Draft(const Draft&) = delete;
        Draft& operator=(const Draft&) = delete;
        ~Draft() {
            if (!path.empty()) ::unlink(path.c_str());
        }

        std::filesystem::path path;
    };

    void create_draft();

    std::filesystem::path path_;
    std::filesystem::path target_; ///< Where `path_` leads, if it is a symbolic link.
    Draft draft_;
    Descriptor file_;
};

} // namespace yoke::linalg::io
