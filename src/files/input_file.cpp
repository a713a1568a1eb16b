#include "files/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace yoke {

FileError::FileError(const std::filesystem::path& path, std::size_t line, std::string_view problem)
    : Error{line == 0 ? fmt::format("{}: {}", path.string(), problem)
                      : fmt::format("{}:{}: {}", path.string(), line, problem)},
      line_{line} {}

InputFile::InputFile(std::filesystem::path path, int flags) : path_{std::move(path)}, stream_{nullptr, std::fclose} {
    detail::Descriptor file{
        detail::checked(path_, "open", [&] { return ::open(path_.c_str(), O_RDONLY | O_CLOEXEC | flags); })};
    struct stat status {};
    detail::checked(path_, "read", [&] { return ::fstat(file.get(), &status); });
    if (S_ISREG(status.st_mode)) size_ = status.st_size;
    detail::checked(path_, "read", [&] {
        stream_.reset(::fdopen(file.get(), "rb"));
        return stream_ ? file.release() : -1;
    });
}

InputFile::InputFile(std::filesystem::path path) : InputFile{std::move(path), 0} {}

InputFile InputFile::regular(std::filesystem::path path) {
    InputFile file{std::move(path), O_NONBLOCK}; // opening a pipe would wait for a writer
    if (!file.size_) throw FileError{file.path_, 0, "cannot read: it is not a regular file"};
    return file;
}

std::size_t InputFile::read(std::span<std::byte> bytes) {
    if (bytes.empty()) return 0;
    std::size_t count = 0;
    detail::checked(path_, "read", [&] {
        std::clearerr(stream_.get());
        count += std::fread(bytes.data() + count, 1, bytes.size() - count, stream_.get());
        return std::ferror(stream_.get()) != 0 ? -1 : 0;
    });
    return count;
}

std::string InputFile::read_all(std::size_t most_bytes) {
    const auto refuse_beyond_limit = [&](std::uint64_t bytes) {
        if (bytes <= most_bytes) return;
        throw FileError{path_, 0, fmt::format("the file is larger than the limit of {} bytes", most_bytes)};
    };
    refuse_beyond_limit(size_.value_or(0));
    constexpr std::size_t later_pieces = std::size_t{1} << 16;
    std::string all;
    for (std::size_t wanted = size_.value_or(0) + 1;; wanted = later_pieces) {
        all.resize(all.size() + wanted);
        const std::size_t missing = wanted - read(std::as_writable_bytes(std::span{all}.last(wanted)));
        all.resize(all.size() - missing);
        refuse_beyond_limit(all.size());
        if (missing > 0) return all;
    }
}

std::string InputFile::read_text(std::size_t most_bytes) {
    std::string all = read_all(most_bytes);
    all.erase(0, all.size() - as_text(all, path_).size());
    return all;
}

void InputFile::seek(std::uint64_t offset) {
    detail::checked(path_, "read", [&] { return ::fseeko(stream_.get(), static_cast<off_t>(offset), SEEK_SET); });
}

} // namespace yoke
