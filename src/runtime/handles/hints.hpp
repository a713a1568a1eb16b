#pragma once

// The tasks that move or discard data at the program's request.

#include "data/data_state.hpp"
#include "runtime/thread.hpp"

namespace yoke::detail {

void copy(Thread& thread, DataState& from, DataState& to);
void invalidate(Thread& thread, DataState& data);
void prefetch(Thread& thread, DataState& data, WorkerId worker);
void wont_use(Thread& thread, DataState& data);

} // namespace yoke::detail
