#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <numeric>

namespace example {
namespace {

std::uint64_t tasks_run(const yoke::Runtime& rt) {
    const std::vector<std::uint64_t> tasks = rt.statistics().tasks;
    return std::reduce(tasks.begin(), tasks.end());
}

void report_each_second(const std::stop_token& stop, const yoke::Runtime* rt, std::uint64_t earlier_tasks) {
    constexpr std::string_view clear_line = "\r\033[K";
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any timer;
    unsigned seconds = 0;
    while (!timer.wait_for(lock, stop, std::chrono::seconds{1}, [&] { return stop.stop_requested(); })) {
        fmt::print(stderr, "{}{} s, {} tasks done", clear_line, ++seconds, tasks_run(*rt) - earlier_tasks);
    }
    if (seconds > 0) fmt::print(stderr, "{}", clear_line);
}

} // namespace

Progress::Progress(const yoke::Runtime& rt) {
    if (isatty(STDERR_FILENO)) reporter_ = std::jthread{report_each_second, &rt, tasks_run(rt)};
}

} // namespace example
