#pragma once

// Access from the program's own threads. A hold is a task that no worker runs: it takes its turn like any other,
// and blocks its successors until its guard is released.

#include "data/data_state.hpp"
#include "runtime/thread.hpp"

namespace yoke::detail {

/// Takes a ready hold one stage further: waits for its data, or grants it.
void advance_hold(Thread& thread, Task& task);
/// Waits for the data's writers and rethrows their failure. Only borrowed data is moved, to where it came from.
void wait_for_data(DataState& data, std::string_view what);

} // namespace yoke::detail
