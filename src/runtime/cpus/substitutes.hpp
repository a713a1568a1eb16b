#pragma once

#include "runtime/cpus/seat.hpp"
#include "runtime/thread.hpp"

#include <functional>
#include <future>
#include <list>

namespace yoke::detail {

/// A task's absence from its worker's seat.
struct Leave {
    explicit Leave(WorkerId seat) : worker{seat} {}

    WorkerId worker;
    /// The worker's count of tasks when the body last went on without the seat, which tells who had it.
    std::optional<std::uint64_t> given_up_at;
    std::atomic<bool> is_over{false};
};

/// The threads that take the seats of CPU tasks which have to wait. If such a task ran others on its own stack, it
/// could be buried under one that waits for it, or for a lock that it holds.
class Substitutes {
public:
    /// While it lives, the calling thread's task is away from its seat, and counts as idle.
    class Absence {
    public:
        explicit Absence(Thread& thread);
        Absence(const Absence&) = delete;
        Absence& operator=(const Absence&) = delete;
        /// Takes the seat back. A body goes on without it if the task that has it may be waiting for this one.
        /// It then goes on wanting the seat, so that a substitute starts no further task beside it.
        ~Absence();

    private:
        Thread* thread_;
        bool was_seated_;
        WorkerLock::Hold* hold_; ///< Null unless the task relies on its worker.
    };

    /// With more threads than this, each further one would most likely take one more task that blocks.
    static constexpr std::size_t few_per_worker = 4;

    explicit Substitutes(Engine& engine) : engine_{&engine} {}

    /// Starts a thread in place of one that is absent, once for an absence. Destructors call it, so it does not throw.
    void call_in_for(const Thread& absent);
    [[nodiscard]] bool are_fewer_than(std::size_t per_worker);
    /// For an absent thread. Returns once its wait is over, or may need its seat in order to end.
    void do_without(const std::function<bool()>& is_over);
    /// Waits for the seat, however long that takes. The thread already wants it.
    void reclaim_seat(Thread& thread);

    [[nodiscard]] bool is_any_task_away() const { return away_ > 0; }
    void join() { threads_.clear(); }

private:
    void serve(const Leave& leave);
    void sit_down(Thread& thread);
    bool lock_unless_blocked(Thread& thread);

    Engine* engine_;
    std::mutex mutex_;
    std::list<std::future<void>> threads_;
    std::atomic<int> away_{0};
    std::atomic<int> empty_seats_{0}; ///< Each counts as active, since it will get a substitute.
};

} // namespace yoke::detail
