#pragma once

#include "runtime/thread.hpp"

#include <string>

namespace yoke {
class Gateway;
class Loan;
} // namespace yoke

namespace yoke::detail {

/// The gateways of one runtime, and their loans.
class Gateways {
public:
    void add(Gateway& gateway);
    void remove(Gateway& gateway);

    /// Whether something outside the runtime is expected to end a loan. Relaxed: only speed depends on it.
    [[nodiscard]] bool has_loans() const { return loans_.load(std::memory_order_relaxed) > 0; }
    /// Returns whether anything happened. What has become ready is left on the thread's list.
    bool poll(Thread& thread);
    void leave_unattended();
    [[nodiscard]] std::string describe();
    /// Whether a loan may be waiting for a task that is running in another runtime.
    [[nodiscard]] bool is_busy_elsewhere();

    /// Takes a ready task with the role of a loan one step further: to its grant, or, once ended, to its finish.
    void advance(Thread& thread, Task& task);

private:
    friend class yoke::Gateway;
    friend class yoke::Loan;

    static bool arrive(Engine& engine, Task& task, Loan& loan);

    alignas(cache_line) std::atomic<std::size_t> loans_{0};
    alignas(cache_line) SpinLock lock_;
    std::vector<Gateway*> open_;
};

} // namespace yoke::detail
