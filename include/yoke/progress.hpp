#pragma once

#include <yoke/runtime.hpp>

#include <chrono>
#include <thread>

namespace yoke {

/// How far a run has come since its reporter was made.
struct Progress {
    std::chrono::duration<double> elapsed;
    std::uint64_t tasks_run; ///< By workers.
    std::size_t pending;     ///< As `Runtime::pending_tasks`.
};

/// While it lives, calls a function at intervals, on a thread of its own and even if no task ends. It costs tasks
/// nothing. It must not outlive the runtime, and its destructor waits for a call that is under way.
class YOKE_API ProgressReporter {
public:
    /// If `callback` throws, the error is printed and the calls end.
    ProgressReporter(const Runtime& rt, std::chrono::duration<double> interval,
                     std::function<void(const Progress&)> callback);

private:
    std::jthread thread_;
};

} // namespace yoke
