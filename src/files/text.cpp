#include <yoke/files.hpp>

#include <algorithm>
#include <array>

namespace yoke {
namespace {

using namespace std::string_view_literals;

struct Signature {
    std::size_t offset;
    std::string_view bytes;
    std::string_view problem;
};

constexpr std::string_view wide_text = "the text is in UTF-16 or UTF-32; save it as UTF-8 or ASCII";
constexpr std::array signatures{
    Signature{0, "\x1F\x8B", "the file is compressed with gzip; unpack it first"},
    Signature{0, "BZh", "the file is compressed with bzip2; unpack it first"},
    Signature{0, "\xFD\x37zXZ", "the file is compressed with xz; unpack it first"},
    Signature{0, "\x28\xB5\x2F\xFD", "the file is compressed with zstd; unpack it first"},
    Signature{0, "PK\x03\x04", "the file is a zip archive; unpack it first"},
    Signature{257, "ustar\0"sv, "the file is a tar archive; unpack it first"},
    Signature{257, "ustar  \0"sv, "the file is a tar archive; unpack it first"},
    Signature{0, "\xFF\xFE", wide_text},
    Signature{0, "\xFE\xFF", wide_text},
    Signature{0, "\0\0\xFE\xFF"sv, wide_text},
};

/// Without a byte-order mark, wide text shows by the null bytes around an ASCII letter.
bool is_unmarked_wide_text(std::string_view start) {
    const std::string_view letters = start.substr(0, 4);
    const auto nulls = std::ranges::count(letters, '\0');
    return nulls == 2 || nulls == 3;
}

} // namespace

std::string_view as_text(std::string_view start, const std::filesystem::path& path) {
    for (const auto& [offset, bytes, problem] : signatures) {
        if (start.substr(std::min(offset, start.size())).starts_with(bytes)) throw FileError{path, 1, problem};
    }
    if (is_unmarked_wide_text(start)) throw FileError{path, 1, wide_text};
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    return start.substr(start.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

} // namespace yoke
