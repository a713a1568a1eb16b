#pragma once

// Runs a small concurrent scenario in every order of its threads' steps, and with every stale value that the C++
// memory model lets a load return.
//
// Each location keeps all its values, and each thread a view of how recent a value it is bound to see. A load never
// returns a store that has yet to run, and stores to one location take effect in the order that they run.

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace yoke::model {

struct Limits {
    /// How often one execution may preempt a thread or read a stale value. By default there is no bound.
    unsigned detours = unbounded;
    /// Stronger orderings are weakened to this, to show that they are needed: `seq_cst`, `acq_rel` or `relaxed`.
    std::memory_order strongest = std::memory_order_seq_cst;

    static constexpr unsigned unbounded = 1000;
};

struct Verdict {
    std::string failure; ///< With the steps that led to it. Empty if there is none.
    std::uint64_t executions = 0;
};

/// Calls `scenario` once for each execution. It makes its objects, calls `run`, and looks at the outcome.
Verdict check(const std::function<void()>& scenario, Limits limits = {});

/// Runs the threads until each has ended or is blocked. Returns how many are blocked.
std::size_t run(const std::vector<std::function<void()>>& threads);
void expect(bool condition, const char* what);

/// @name What the stand-ins for the standard library are made of
/// `latest` is the newest value at `address`. Outside `run` they act on that alone.
/// @{
using Bits = std::uint64_t;
/// Lets other threads run, at least until `ready`. One of the calls below follows.
void take_turn(const std::function<bool()>& ready = nullptr);
/// As `take_turn`, but a thread that spins on the address waits until there is something new.
void take_turn_to_load(const void* address);
/// With `unless`, it returns no stale value that equals that.
Bits load(const void* address, Bits latest, std::memory_order order, const Bits* unless = nullptr);
void store(const void* address, Bits latest, Bits value, std::memory_order order);
/// Reads the latest value and replaces it.
void update(const void* address, Bits latest, Bits value, std::memory_order order);
void fence(std::memory_order order);
/// @}

} // namespace yoke::model
