#pragma once

#include "data/data_state.hpp"

namespace yoke::detail {

struct Thread;

/// Lets one thread's tasks that read the same long list of handles share their edges. Two joins stand in the histories
/// for all of them, so each further task takes two edges and none of the list's locks.
///
/// Whatever changes one of the handles first waits for the later join, which then takes no more tasks.
class SharedReads {
public:
    static constexpr std::size_t shortest = 8;

    /// Checks and links the task, or returns false if that is left to the caller.
    bool check_and_link(Thread& thread, Task& task, std::span<const Operand> operands);

private:
    [[nodiscard]] bool rest_shares_a_family() const;
    bool join(Thread& thread, Task& task);
    void start(Thread& thread, Task& task, std::span<const Operand> operands);

    std::vector<Operand> list_;
    std::vector<const DataState*> roots_; ///< Of the list, in order of address.
    PrivateVector<Operand> rest_;         ///< The other operands of the task in hand.
    TaskRef entry_;
    TaskRef exit_;
};

} // namespace yoke::detail
