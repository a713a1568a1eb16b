#pragma once

// What happens to a task between losing its last blocker and reaching a worker, and when it lets its successors go.

#include "data/coherence.hpp"
#include "runtime/thread.hpp"

namespace yoke::detail {

/// Deals with the tasks that the thread has made ready: runs the steps, and gives the rest to the policy.
/// Inside a step it does nothing, as the call that is running that step goes on to them. No lock may be held.
void drain(Thread& thread);
/// As `drain`, inside a step too.
void drain_now(Thread& thread);
/// As `drain`, for a worker. Returns one task that it should run next, if the policy agrees.
Task* drain_keeping_one(Thread& thread, WorkerId worker);

/// Returns true if the task's operands are ready on the host. If not, `resume` gets the task later, and the caller
/// must not touch it.
bool arrive_on_host(Engine& engine, Task& task);
/// Sends a task whose operands have arrived back to where it was.
void resume(Thread& thread, const Coherence::Arrival& arrival);

/// Lets the task's successors go, and gives back its commute locks and the copies that `worker` lent it.
/// Unless the task is recorded, a second call does nothing.
void release(Thread& thread, Task& task, std::optional<WorkerId> worker = std::nullopt);
/// Ends a task that a device has released before, and whose closure is gone unless it is recorded.
void conclude(Thread& thread, Task& task);
/// Destroys the task's closure, releases the task and recycles it.
void finish(Thread& thread, Task& task, std::optional<WorkerId> worker = std::nullopt);

} // namespace yoke::detail
