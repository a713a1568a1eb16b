#pragma once

/// @file
/// Reading and writing files, for Yoke's libraries and for backends. Everything here throws `FileError`.

#include <yoke/error.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace yoke {

/// A file cannot be read or written, or its contents are wrong. The message starts with `path:line:`.
class YOKE_API FileError : public Error {
public:
    FileError(const std::filesystem::path& path, std::size_t line, std::string_view problem);

    /// Counts from 1. It is 0, and left out of the message, if no one line is at fault.
    [[nodiscard]] std::size_t line() const { return line_; }

private:
    std::size_t line_;
};

/// A file or a pipe, read through a buffer.
class YOKE_API InputFile {
public:
    explicit InputFile(std::filesystem::path path);
    /// For a file that the user did not name. Refuses a pipe or a device, which might never answer.
    [[nodiscard]] static InputFile regular(std::filesystem::path path);

    /// Fills `bytes` unless the file ends first, and returns how many were read.
    std::size_t read(std::span<std::byte> bytes);
    /// Reads to the end. Refuses more than `most_bytes`.
    [[nodiscard]] std::string read_all(std::size_t most_bytes);
    /// As `read_all`, and then as `as_text`.
    [[nodiscard]] std::string read_text(std::size_t most_bytes);
    void seek(std::uint64_t offset);

    /// Unknown for a pipe.
    [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    InputFile(std::filesystem::path path, int flags);

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
    std::optional<std::uint64_t> size_;
};

/// The start of the file at `path`, without its byte-order mark. Refuses, by name, compressed files, archives, UTF-16
/// and UTF-32; 512 bytes are enough to tell.
[[nodiscard]] YOKE_API std::string_view as_text(std::string_view start, const std::filesystem::path& path);

/// New contents for a file, which replace the old ones all at once or not at all. A symbolic link is followed, and the
/// old permissions are kept. A pipe, a device or the program's own output cannot be replaced, and is written directly.
class YOKE_API OutputFile {
public:
    explicit OutputFile(const std::filesystem::path& path);
    OutputFile(OutputFile&& other) noexcept;
    OutputFile& operator=(OutputFile&& other) noexcept;
    ~OutputFile();

    /// Small writes are collected in a buffer.
    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span{text})); }
    /// Returns once the disk has the new file, so that it outlasts a loss of power. Without this call, the old
    /// contents stay.
    void commit();

    /// Whether this is where an `OutputFile` collects its contents. A process that is killed leaves it behind.
    [[nodiscard]] static bool is_draft(const std::filesystem::path& path);

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Replaces whatever is at `path` all at once, and makes its folder if need be. It does not wait for the disk, so after
/// a loss of power the file may be damaged, and its reader must be able to tell.
YOKE_API void write_cache_file(const std::filesystem::path& path, std::string_view contents);

/// Returns once the disk has the names in `folder`.
YOKE_API void sync_folder(const std::filesystem::path& folder);

} // namespace yoke
