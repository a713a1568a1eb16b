#pragma once

#include <yoke/starpu.hpp>

namespace yoke::starpu {

/// Whether tasks are timed, for the profile or for a bound.
bool is_profiling();
/// Resets the counters for a new runtime, and reads `STARPU_PROFILING`.
void start_profiling();

/// Gives the task a `profiling_info`, or takes it away if tasks are no longer timed. The other two need one.
void record_submission(starpu_task& task);
void record_start(starpu_task& task);
void record_end(starpu_task& task);

/// Whether a bound is being recorded.
bool is_bounding();
void add_to_bound(const starpu_task& task, double microseconds);

} // namespace yoke::starpu
