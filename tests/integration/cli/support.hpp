#pragma once

#include "analysis/verdict.hpp"
#include "support/folder.hpp"

#include <gmock/gmock.h>

namespace yoke::test {

/// A name that would break a page, a JSON string or a terminal that took it for anything but text.
inline const std::string hostile_name = "</script><img src=x onerror=fail()>a\"b\\\x1b[2J<!--";

std::string contents_of(const std::filesystem::path& file);
/// `text` with the first `old` replaced. The test fails if there is none.
std::string replaced(std::string text, std::string_view old, std::string_view replacement);

/// The text of a trace, put together by a test. Times are microseconds.
class Sketch {
public:
    /// Starts a rank. A device has 1,000 bytes.
    Sketch& rank(int cpus, int devices = 0);
    Sketch& handle(int bytes);
    /// `args` is JSON members, each after a comma.
    Sketch& task(const std::string& name, int worker, double submit, double start, double end,
                 std::string_view args = "");
    Sketch& node(std::string_view category, double submit, double start, double end, std::string_view args = "");
    Sketch& copy(int from, int to, int handle, double start, double end);
    Sketch& eviction(int node, int handle, double time);
    Sketch& wait(double start, double end, std::string_view name = "wait");

    [[nodiscard]] std::string text() const;

private:
    struct Rank {
        int nodes = 0;
        int handles = 0;
        std::string events;
    };

    Sketch& add(std::string_view members, std::string_view args);
    Sketch& span(std::string_view category, const std::string& name, double start, double end, std::string_view args);

    std::vector<Rank> ranks_;
};

struct Output {
    int status;
    std::string text; ///< Of both streams.
};

inline void PrintTo(const Output& output, std::ostream* stream) {
    *stream << "status " << output.status << ": " << output.text;
}

/// Has a folder of its own, in which it can run programs.
class InFolder : public testing::Test {
protected:
    [[nodiscard]] std::filesystem::path path(std::string_view name) const { return folder_.path() / name; }
    std::filesystem::path write(std::string_view name, std::string_view text) const;
    [[nodiscard]] cli::Analysis analyse(const Sketch& sketch) const;

    /// Runs a shell command, in which `yoke` is the program, with a cache in the folder.
    [[nodiscard]] Output shell(const std::string& command) const;

private:
    TemporaryFolder folder_;
};

} // namespace yoke::test
