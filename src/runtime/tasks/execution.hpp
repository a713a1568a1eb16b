#pragma once

// Running a task's body, and the failure rules that hold on every kind of worker.

#include "graph/failure.hpp"
#include "runtime/thread.hpp"

namespace yoke::detail {

/// Gets the operands ready for a CPU worker. Returns false if the task has been set aside until they arrive.
bool prepare(Thread& thread, Task& task, WorkerId worker);
/// Runs a task on the thread's CPU worker, or sets it aside until its operands or its team are there.
void execute(Thread& thread, Task& task);
/// Runs the body of a task whose operands are on the host, unless it is cancelled, and finishes the task.
void run_body(Thread& thread, Task& task, std::optional<WorkerId> worker, void* context);

/// Call it in a handler, inside the task.
FailurePointer caught_failure(const Thread& thread, const Task& task);
/// A failure if the program has asked for the task to be cancelled.
FailurePointer cancellation(const Thread& thread, Task& task);
/// Calls the task's `OnDone`, inside the task, and returns its final outcome.
FailurePointer announce(const Thread& thread, Task& task, FailurePointer failure);

} // namespace yoke::detail
