#pragma once

namespace yoke::starpu_mpi {

/// Collective. Waits until no rank will post another message: each has nothing left to run, or is waiting for a
/// message that no other is going to send.
void wait_for_standstill();

} // namespace yoke::starpu_mpi
