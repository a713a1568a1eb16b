#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace yoke::fuzz {

/// One input, in memory and as a file.
struct Input {
    std::string_view bytes;
    std::filesystem::path file;
};

struct Reader {
    std::string_view name; ///< Also that of the folder of its seeds.
    /// Throws a `yoke::Error` if it refuses the input. Any other exception is a fault.
    void (*read)(const Input&);
};

std::span<const Reader> readers();

/// Returns whether the reader took the input.
bool accepts(const Reader& reader, std::string_view bytes);

} // namespace yoke::fuzz
