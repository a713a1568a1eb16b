#pragma once

#include "runtime/thread.hpp"

namespace yoke::detail {

/// Throws `UsageError` unless `data` is a handle of this engine.
DataState& own(const Engine& engine, DataState* data);

/// A task with the submission's closure and options, and these operands.
Task& create_task(Thread& thread, Submission& submission, std::span<const Operand> operands);
/// Checks a new task, puts it in the graph and sets it going. If that throws, the task is discarded.
void submit_task(Thread& thread, Task& task);
/// The same for a task that is ordered as if its operands were `linked`.
void submit_task(Thread& thread, Task& task, std::span<const Operand> linked);
/// Destroys a task that was never linked.
void discard(Thread& thread, Task& task);

} // namespace yoke::detail
