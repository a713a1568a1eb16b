#pragma once

// Runs a random program on a runtime and on a sequential model, and compares the two as it goes.

#include "arithmetic.hpp"

#include <yoke/config.hpp>

#include <bitset>
#include <string_view>

namespace yoke::test {

/// What a program uses beside tasks that read and write whole matrices.
enum class Feature : std::uint8_t {
    pinning,    ///< Tasks restricted to a worker or a kind.
    priorities, ///< Also as a way to shuffle the order of execution.
    repeats,    ///< The same handle twice in a task.
    commute,
    reduce,
    scratch,
    partitions, ///< Nested, several of a handle, with halos; made and dropped at any time.
    acquire,    ///< Blocking, trying and asynchronous; guards held across submissions.
    waits,      ///< On everything and on one handle.
    futures,    ///< With explicit dependencies.
    copies,
    invalidate,
    hints,       ///< Prefetch, won't-use and write-through.
    destruction, ///< Of handles with tasks pending.
    failures,    ///< Tasks that throw.
};

inline constexpr std::array<std::string_view, 15> feature_names{
    "pinning", "priorities", "repeats", "commute",    "reduce", "scratch",     "partitions", "acquire",
    "waits",   "futures",    "copies",  "invalidate", "hints",  "destruction", "failures"};

using Features = std::bitset<feature_names.size()>;

/// No matrix of a program is larger, so any of its tasks fits in `max_uses` times this.
inline constexpr std::size_t max_matrix_bytes = 4096;

/// Throws an exception that describes the first difference from the model.
void run_random_program(const Config& config, Features features, std::uint64_t seed);

} // namespace yoke::test
