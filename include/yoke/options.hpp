#pragma once

/// @file
/// Options of one task. Put them anywhere among the arguments of `submit`; the body does not receive them.
/// A `Name` is one too, and so are `After`, `Signals` (tag.hpp), `InBundle` (bundle.hpp) and `Cores` (team.hpp).

#include <yoke/worker.hpp>

#include <exception>
#include <functional>
#include <optional>
#include <stop_token>

namespace yoke {

/// Of the tasks that are ready, higher values run first. The default is 0.
struct Priority {
    int value;
};

/// The task's floating-point operations, for the first guess of its duration on each worker.
struct Flops {
    double value;
};

/// The program's own prediction of the task's seconds on a worker, or none to leave that one to the cost model.
/// Called during `submit`, once for each model of hardware.
struct Duration {
    std::function<std::optional<double>(const WorkerInfo& worker)> predict;
};

/// Only this worker may run the task.
struct OnWorker {
    WorkerId worker;
};

/// Only workers of this kind may run the task.
struct OnKind {
    Kind kind;
};

/// Says whether a worker may run an implementation, numbered as in the codelet. Called during `submit`.
struct CanExecute {
    std::function<bool(const WorkerInfo& worker, std::size_t implementation)> predicate;
};

/// The task is bookkeeping: it takes no worker, and runs on the host on whichever thread makes it ready. Its body is
/// for CPUs and must be brief, and its accesses are `read`, `write` or `read_write`.
struct Inline {};

/// Called once the task is over, with its error if it failed or was cancelled. If it throws, the task fails.
struct OnDone {
    std::function<void(const std::exception_ptr& error)> callback;
};

/// If the body throws or its kernel fails, the task runs again, up to so many times, with the operands as it first
/// found them. That costs a copy, on the host, of each operand that it both reads and writes.
struct Retry {
    unsigned times = 0;
};

/// If a stop is requested before the task starts, it fails with `Cancelled`.
struct CancelOn {
    std::stop_token token;
};

} // namespace yoke
