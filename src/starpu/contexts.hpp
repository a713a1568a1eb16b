#pragma once

#include <yoke/worker.hpp>

namespace yoke::starpu {

/// The scheduling context that the calling thread has chosen.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local unsigned current_context = 0;

/// A context that has been deleted, or is from an earlier runtime, has every worker.
bool context_has(unsigned context, WorkerId worker);
void forget_contexts();

} // namespace yoke::starpu
