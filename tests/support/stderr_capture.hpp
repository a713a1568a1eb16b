#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

namespace yoke::test {

/// Collects what the process writes to stderr. Unlike GoogleTest's capture, it can be read while it is running.
class StderrCapture {
public:
    StderrCapture() { dup2(fileno(file_), STDERR_FILENO); }
    StderrCapture(const StderrCapture&) = delete;
    StderrCapture& operator=(const StderrCapture&) = delete;
    /// Passes the text on, since it may hold a sanitizer's report.
    ~StderrCapture() {
        dup2(original_, STDERR_FILENO);
        close(original_);
        static_cast<void>(std::fputs(text().c_str(), stderr));
        static_cast<void>(std::fclose(file_));
    }

    [[nodiscard]] std::string text() const {
        std::string text(1U << 16U, '\0');
        const ssize_t size = pread(fileno(file_), text.data(), text.size(), 0);
        text.resize(size < 0 ? 0 : static_cast<std::size_t>(size));
        return text;
    }
    [[nodiscard]] bool contains(const std::string& words) const { return text().find(words) != std::string::npos; }

private:
    std::FILE* file_ = std::tmpfile();
    int original_ = dup(STDERR_FILENO);
};

} // namespace yoke::test
