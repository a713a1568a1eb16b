#include <yoke/progress.hpp>

#include <fmt/format.h>

#include <condition_variable>
#include <numeric>

namespace yoke {
namespace {

std::uint64_t tasks_run_by(const Runtime& rt) {
    const std::vector<std::uint64_t> tasks = rt.statistics().tasks;
    return std::reduce(tasks.begin(), tasks.end());
}

} // namespace

ProgressReporter::ProgressReporter(const Runtime& rt, std::chrono::duration<double> interval,
                                   std::function<void(const Progress&)> callback) {
    using std::chrono::steady_clock;
    if (!callback) throw UsageError{"the progress callback is empty"};
    if (constexpr std::chrono::years longest{1}; !(interval.count() > 0) || interval > longest)
        throw UsageError{"the interval between progress reports must be above 0 and at most a year"};
    thread_ = std::jthread{[&rt, interval, callback = std::move(callback), earlier = tasks_run_by(rt),
                            start = steady_clock::now()](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock{mutex};
        std::condition_variable_any timer;
        try {
            while (!timer.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); }))
                callback({steady_clock::now() - start, tasks_run_by(rt) - earlier, rt.pending_tasks()});
        } catch (const std::exception& error) {
            fmt::print(stderr, "yoke: the progress callback is not called again, as it threw: {}\n", error.what());
        } catch (...) {
            fmt::print(stderr, "yoke: the progress callback is not called again, as it threw\n");
        }
    }};
}

} // namespace yoke
