#pragma once

#include "runtime/cpus/pacing.hpp"
#include "runtime/cpus/parking.hpp"
#include "runtime/cpus/seat.hpp"
#include "runtime/thread.hpp"
#include "support/priority_queue.hpp"

#include <yoke/backend.hpp>

#include <functional>

namespace yoke::detail {

/// The threads that run tasks on the host. While one is away, a guest can take its seat: a thread of the program that
/// waits for all tasks, or a substitute.
class CpuWorkers {
public:
    explicit CpuWorkers(Engine& engine);

    void start();
    void stop();

    /// Makes sure that some worker looks for work.
    void wake_one() { parking_.wake_one(); }
    void wake(WorkerId worker) { parking_.wake(worker); }
    void hand_to(WorkerId worker, Task& task);
    /// Takes back a task that had to wait for its operands.
    void resume(Task& task);

    /// The next task for the worker, if there is one. For a simulation, which starts no thread.
    Task* find(WorkerId worker) { return find(workers_[worker]); }
    /// Runs tasks on a thread of the program, if it gets a seat, until `enough` or until none turns up.
    void help(Thread& thread, const std::function<bool()>& enough);
    /// The same for an active thread that has locked the seat, which this unlocks. Returns whether any task ended.
    bool work_as_guest(Thread& thread, WorkerId id, const std::function<bool()>& enough);
    Seat& seat(WorkerId worker) { return workers_[worker].seat; }
    WorkerLock& lock_of(WorkerId worker) { return workers_[worker].lock; }
    /// Says that a thread of the program is about to sleep, which frees its core.
    void program_sleeps(Thread& thread);
    /// Leaves the core to the worker that had lent it, until that finds at most `pending` tasks left, or for `time`.
    void trade_core(Thread& thread, WorkerId lender, std::uint64_t pending, Clock::duration time);
    Pacing& pacing() { return pacing_; }

    [[nodiscard]] bool are_idle() const;
    /// A hint: the threads that are neither searching nor parked.
    [[nodiscard]] std::size_t busy() const;
    /// The threads that run a task, look for one, or only nap.
    [[nodiscard]] int active() const { return active_; }
    void add_active() { ++active_; }
    void remove_active() { --active_; }

private:
    struct alignas(cache_line) Worker {
        WorkerId id = 0;
        Processor* processor = nullptr;
        SharedPriorityQueue<Task*> inbox;
        alignas(cache_line) Seat seat;
        std::thread thread;
        std::optional<Clock::time_point> giving_way_since;
        WorkerLock lock;
    };

    /// What polling the gateways has brought.
    struct News {
        bool any = false;
        Task* task = nullptr; ///< For the caller to run.
    };

    void serve(Worker& worker);
    Task* find(Worker& worker);
    Task* search(Thread& thread, Worker& worker);
    News stay_away(Thread& thread, Clock::time_point since);
    bool is_poller(const Thread& thread, Clock::time_point now);
    News pause_until(Thread& thread, Clock::time_point end);
    void poll_between_tasks(Thread& thread);
    Task* park(Worker& worker);
    void work(Thread& thread, Worker& worker, Task* task, const auto& enough);
    void take_seat(Worker& worker);
    void leave_seat(Worker& worker);
    [[nodiscard]] bool must_give_way(const Worker& worker);
    void give_way(Worker& worker);

    Engine* engine_;
    std::vector<Worker> workers_;
    Parking parking_;
    Pacing pacing_;
    SharedPriorityQueue<Task*> resumed_;
    alignas(cache_line) std::atomic<const Thread*> poller_{nullptr};
    std::atomic<Clock::time_point> poller_seen_at_{};
    alignas(cache_line) std::atomic<int> working_guests_{0};
    alignas(cache_line) std::atomic<int> active_{0};
};

} // namespace yoke::detail
