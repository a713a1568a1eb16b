#pragma once

#include "task.hpp"

namespace yoke::starpu {

/// Recycles tasks, which one thread usually makes and another frees. Each thread has a stock, and trades whole batches.
/// The blocks come from `aligned_alloc`, as a program may pass a task to `free`.
class TaskPool {
public:
    /// Throws `std::bad_alloc`.
    static TaskBlock& take();
    static void give(TaskBlock& block) noexcept;
};

} // namespace yoke::starpu
