#include "files/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <optional>
#include <random>
#include <vector>

namespace yoke {
namespace {

using detail::checked;
using detail::Descriptor;

constexpr std::string_view draft_prefix = ".yoke-";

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

void write_all(const std::filesystem::path& path, const Descriptor& file, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const auto count = checked(path, "write", [&] { return ::write(file.get(), bytes.data(), bytes.size()); });
        bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
}

/// A new file beside `target`, which either takes its place or is removed. Errors name `shown`.
class Draft {
public:
    Draft(std::filesystem::path target, std::filesystem::path shown)
        : target_{std::move(target)}, shown_{std::move(shown)} {
        std::random_device random;
        path_ = folder() / fmt::format("{}{:08x}{:08x}", draft_prefix, random(), random());
        constexpr int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
        file_ = Descriptor{checked(shown_, "write", [&] { return ::open(path_.c_str(), flags, DEFFILEMODE); })};
    }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() {
        if (!path_.empty()) ::unlink(path_.c_str());
    }

    [[nodiscard]] const Descriptor& file() const { return file_; }
    [[nodiscard]] std::filesystem::path folder() const { return target_.parent_path(); }

    void replace_target() {
        // A network file system may report a full disk only when the file is closed.
        checked(shown_, "write", [&] { return ::close(file_.release()) == 0 || errno == EINTR ? 0 : -1; });
        checked(shown_, "write", [&] { return std::rename(path_.c_str(), target_.c_str()); });
        path_.clear();
    }

private:
    std::filesystem::path target_;
    std::filesystem::path shown_;
    std::filesystem::path path_;
    Descriptor file_;
};

} // namespace

struct __attribute__((visibility("hidden"))) OutputFile::State {
    explicit State(std::filesystem::path to) : path{std::move(to)} {
        struct stat old {};
        checked(path, "write", [&] { return ::stat(path.c_str(), &old) == 0 || errno == ENOENT ? 0 : -1; });
        if (old.st_mode == 0) {
            start_draft();
        } else if (const auto stream = standard_stream_to(old)) {
            std::fflush(*stream == STDOUT_FILENO ? stdout : stderr);
            direct = Descriptor{checked(path, "write", [&] { return ::fcntl(*stream, F_DUPFD_CLOEXEC, 0); })};
        } else {
            // A rename would not ask whether the old file may be written.
            direct = Descriptor{checked(path, "write", [&] { return ::open(path.c_str(), O_WRONLY | O_CLOEXEC); })};
            if (!S_ISREG(old.st_mode)) return;
            start_draft();
            checked(path, "keep the permissions", [&] { return ::fchmod(file().get(), old.st_mode & ACCESSPERMS); });
        }
    }

    /// The program may change its working folder before the commit.
    void start_draft() { draft.emplace(follow_links(std::filesystem::absolute("." / path)), path); }

    [[nodiscard]] const Descriptor& file() const { return draft ? draft->file() : direct; }

    void flush() {
        write_all(path, file(), buffer);
        buffer.clear();
    }

    std::filesystem::path path;
    std::optional<Draft> draft;
    Descriptor direct;
    std::vector<std::byte> buffer;
};

OutputFile::OutputFile(const std::filesystem::path& path) : state_{std::make_unique<State>(path)} {}
OutputFile::OutputFile(OutputFile&& other) noexcept = default;
OutputFile& OutputFile::operator=(OutputFile&& other) noexcept = default;
OutputFile::~OutputFile() = default;

void OutputFile::write(std::span<const std::byte> bytes) {
    constexpr std::size_t buffer_bytes = std::size_t{1} << 16;
    std::vector<std::byte>& buffer = state_->buffer;
    if (buffer.size() + bytes.size() > buffer_bytes) state_->flush();
    if (bytes.size() > buffer_bytes) {
        write_all(state_->path, state_->file(), bytes);
    } else {
        buffer.insert(buffer.end(), bytes.begin(), bytes.end());
    }
}

void OutputFile::commit() {
    state_->flush();
    if (!state_->draft) return;
    checked(state_->path, "write", [&] { return ::fsync(state_->file().get()); });
    state_->draft->replace_target();
    sync_folder(state_->draft->folder());
}

bool OutputFile::is_draft(const std::filesystem::path& path) {
    return path.filename().native().starts_with(draft_prefix);
}

void write_cache_file(const std::filesystem::path& path, std::string_view contents) {
    std::error_code reported_by_the_draft;
    std::filesystem::create_directories(path.parent_path(), reported_by_the_draft);
    Draft draft{path, path};
    write_all(path, draft.file(), std::as_bytes(std::span{contents}));
    draft.replace_target();
}

void sync_folder(const std::filesystem::path& folder) {
    // There is no way to sync a folder that may not be read, nor any folder on some file systems.
    const Descriptor file{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (file.get() < 0 && errno == EACCES) return;
    checked(folder, "write", [&] { return file.get() >= 0 && (::fsync(file.get()) == 0 || errno == EINVAL) ? 0 : -1; });
}

} // namespace yoke
