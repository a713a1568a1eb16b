#pragma once

#include "task.hpp"

namespace yoke::starpu {

/// Submits, around a task, the conversions of its multiformat data. Between tasks that is always in the CPU's format.
class Conversions {
public:
    static bool are_needed(const starpu_task& task);

    /// Keeps the task to one type of worker, CPUs if it can, and converts what it reads.
    explicit Conversions(starpu_task& task);
    /// Converts back what the task writes, once that is submitted.
    void finish() const;

private:
    std::vector<std::pair<starpu_codelet*, starpu_data_handle_t>> afterwards_;
};

} // namespace yoke::starpu
