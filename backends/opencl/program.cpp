#include <yoke/files.hpp>
#include <yoke/opencl.hpp>

#include <fmt/format.h>

namespace yoke::opencl {
namespace {

/// Compilers accept a byte-order mark only at the very start, where Yoke's macros go.
std::string_view without_mark(std::string_view source) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return source.substr(source.starts_with(mark) ? mark.size() : 0);
}

} // namespace

Program::Program(std::string_view source, std::string_view options) : source_{without_mark(source)}, options_{options} {
    if (source.find('\0') != std::string_view::npos) {
        throw UsageError{"the OpenCL source has a null byte; it must be text in UTF-8, not UTF-16 or a binary"};
    }
}

Program Program::from_file(const std::string& path, std::string_view options) try {
    constexpr std::size_t largest_source = std::size_t{64} << 20;
    return Program{InputFile{path}.read_text(largest_source), options};
} catch (const Error& error) {
    throw UsageError{fmt::format("cannot read the OpenCL program {:?}: {}", path, error.what())};
}

} // namespace yoke::opencl
