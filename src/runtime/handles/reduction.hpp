#pragma once

// Reduce and scratch access, in which a task works on a copy of its worker's own.

#include "data/data_state.hpp"
#include "runtime/thread.hpp"

#include <yoke/runtime.hpp>

namespace yoke::detail {

/// Throws if no worker could run the combiner.
void set_reduction(Thread& thread, DataState& data, ReductionMethods methods);
/// Gets the data ready for a reducing task. The caller holds the family's lock.
void open_reduction(Thread& thread, DataState& data);
/// Adds to the data's history the combination of all that has been reduced into it. The caller holds the lock.
void close_reduction(Thread& thread, DataState& data);

/// Points the task's reduce and scratch operands at copies. If one cannot be made, the task fails.
void borrow_private_copies(Thread& thread, Task& task, WorkerId worker);
void return_private_copies(Task& task, WorkerId worker);

} // namespace yoke::detail
