#pragma once

// Running a task again after it has failed, with its operands as it first found them.

#include "data/operations.hpp"
#include "runtime/thread.hpp"

namespace yoke::detail {

/// Throws `UsageError` if the task is to be retried, and cannot be.
void check_retry(const Submission& submission);
/// Makes attempts on the host, until one returns, the last has thrown or the task is cancelled.
void call_with_retries(Thread& thread, Task& task, const std::function<void()>& attempt);
/// Undoes a tentative kernel that has failed, and has its task scheduled again.
void retry(Engine& engine, Operation& kernel, WorkerId worker);

} // namespace yoke::detail
