#pragma once

// Putting a new task in order behind the earlier uses of its data.

#include "data/data_state.hpp"
#include "runtime/thread.hpp"

namespace yoke::detail {

/// Holds the locks of the families of some operands. A thread that has to wait takes them in order of address.
class FamilyLocks {
public:
    FamilyLocks(Thread& thread, std::span<const Operand> operands);
    FamilyLocks(const FamilyLocks&) = delete;
    FamilyLocks& operator=(const FamilyLocks&) = delete;
    ~FamilyLocks();

    /// The operands, with each family together and each handle's uses together.
    [[nodiscard]] std::span<const Operand> sorted() const { return sorted_; }

private:
    std::span<const Operand> sorted_;
};

/// Whether it is known yet if the data will have been written, which it is not for a task that is being recorded.
enum class Contents : bool { unknown, known };

/// The partition that the operand is a child of, if any.
const Partition* partition_of(Operand operand);
/// Whether one task can use a handle in both modes.
bool go_together(Mode a, Mode b);

/// Throws `UsageError` if the data does not allow this access now. `user` names the task or the call.
void check_access(std::string_view user, Operand operand, Contents contents = Contents::known);
/// As `check_access` for each, and throws if they cannot be used together.
void check_accesses(std::string_view user, std::span<const Operand> sorted, Contents contents = Contents::known);

/// Makes `task` follow the conflicting uses of the operands, with the partition and reduction steps that it needs.
/// The caller holds the locks, and seals the task.
void link(Thread& thread, const Accessor& task, std::span<const Operand> operands);
/// Adds one use to the data's history, after combining what has been reduced into it.
void record(Thread& thread, DataState& data, const Accessor& task, Mode mode);
/// Makes `task` follow every use of the data, scratch included.
void record_last(Thread& thread, DataState& data, Task& task);

} // namespace yoke::detail
