#pragma once

// Moving between a handle and its children. They share host memory, so a switch is a step that brings the side that
// was in use to the host, and orders the other side's tasks behind it. Callers hold the family's lock.

#include "data/data_state.hpp"
#include "runtime/thread.hpp"

#include <unordered_set>

namespace yoke::detail {

/// Inserts the steps that let the next task read `data`, or write it too.
void make_current(Thread& thread, DataState& data, bool writable);
/// Whether it can be read with no such step.
bool is_current(const DataState& data);
/// False if it is certain that some of it has never been written.
bool is_defined(const DataState& data);
/// Whether one task could not use all these operands, because one is written and another shares bytes with it.
bool have_conflicting_views(std::span<const Operand> operands);

/// Writes that are about to be submitted.
class PlannedWrites {
public:
    void add(const DataState& data);
    /// Whether `is_defined` will hold after them. The caller holds the family's lock.
    [[nodiscard]] bool define(const DataState& data) const;

private:
    std::unordered_set<const DataState*> whole_;
    std::unordered_set<const Partition*> in_part_;
};

} // namespace yoke::detail
