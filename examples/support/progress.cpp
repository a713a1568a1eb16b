#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace example {
namespace {

constexpr std::string_view clear_line = "\r\033[K";

} // namespace

Progress::Progress(const yoke::Runtime& rt) {
    if (!isatty(STDERR_FILENO)) return;
    reporter_.emplace(rt, std::chrono::seconds{1}, [this](const yoke::Progress& progress) {
        fmt::print(stderr, "{}{:.0f} s, {} tasks done", clear_line, progress.elapsed.count(), progress.tasks_run);
        has_printed_ = true;
    });
}

Progress::~Progress() {
    reporter_.reset();
    if (has_printed_) fmt::print(stderr, "{}", clear_line);
}

} // namespace example
