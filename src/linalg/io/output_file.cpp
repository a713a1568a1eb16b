#include "output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <optional>
#include <random>

namespace yoke::linalg::io {
namespace {

std::optional<int> standard_stream_to(const struct stat& file) {
    for (const int number : {STDOUT_FILENO, STDERR_FILENO}) {
        struct stat stream {};
        if (::fstat(number, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino) {
            return number;
        }
    }
    return std::nullopt;
}

/// Unlike `canonical`, follows a link to a file that does not exist yet. `stat` has ruled out a loop.
std::filesystem::path follow_links(std::filesystem::path path) {
    for (;;) {
        std::error_code not_a_link;
        const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
        if (not_a_link) return path;
        path = path.parent_path() / next;
    }
}

} // namespace

OutputFile::OutputFile(std::filesystem::path path) : path_{std::move(path)} {
    struct stat old {};
    checked(path_, "write", [&] { return ::stat(path_.c_str(), &old) == 0 || errno == ENOENT ? 0 : -1; });
    if (old.st_mode == 0) {
        create_draft();
    } else if (const auto stream = standard_stream_to(old)) {
        std::fflush(*stream == STDOUT_FILENO ? stdout : stderr);
        file_ = Descriptor{checked(path_, "write", [&] { return ::fcntl(*stream, F_DUPFD_CLOEXEC, 0); })};
    } else {
        // A rename would not ask whether the old file may be written.
        file_ = Descriptor{checked(path_, "write", [&] { return ::open(path_.c_str(), O_WRONLY | O_CLOEXEC); })};
        if (!S_ISREG(old.st_mode)) return;
        create_draft();
        checked(path_, "keep the permissions", [&] { return ::fchmod(file_.get(), old.st_mode & ACCESSPERMS); });
    }
}

void OutputFile::create_draft() {
    target_ = follow_links(path_);
    std::random_device random;
    auto name = target_.parent_path() / fmt::format(".yoke-{:08x}{:08x}", random(), random());
    constexpr int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    file_ = Descriptor{checked(path_, "write", [&] { return ::open(name.c_str(), flags, DEFFILEMODE); })};
    draft_.path = std::move(name);
}

void OutputFile::write(std::string_view text) {
    while (!text.empty()) {
        const auto count = checked(path_, "write", [&] { return ::write(file_.get(), text.data(), text.size()); });
        text.remove_prefix(static_cast<std::size_t>(count));
    }
}

void OutputFile::commit() {
    if (draft_.path.empty()) return;
    checked(path_, "write", [&] { return ::fsync(file_.get()); });
    checked(path_, "write", [&] { return std::rename(draft_.path.c_str(), target_.c_str()); });
    draft_.path.clear();
}

} // namespace yoke::linalg::io
