#pragma once

#include <yoke/scheduler.hpp>
#include <yoke/starpu.hpp>

namespace yoke::starpu {

/// Throws `UsageError` if the policy has no `push_task`.
SchedulerFactory adapt_policy(const starpu_sched_policy& policy);
/// Calls the `init_sched` of the runtime's custom policy, if it has one. That may ask about the workers.
void start_custom_policy();
/// The worker for which the calling thread is in `pop_task`.
std::optional<WorkerId> popping_worker();

} // namespace yoke::starpu
