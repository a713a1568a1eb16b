#pragma once

#include "runtime/cpus/pacing.hpp"
#include "runtime/cpus/parking.hpp"
#include "runtime/thread.hpp"
#include "support/priority_queue.hpp"

#include <yoke/backend.hpp>

#include <functional>
#include <future>
#include <list>

namespace yoke::detail {

/// The threads that run tasks on the host.
///
/// A worker is also a seat: while its thread is away, a thread of the program that would otherwise wait can take its
/// place.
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
    /// Runs tasks on the calling thread until `enough` or until none turns up. Returns whether it ran any.
    bool help(Thread& thread, const std::function<bool()>& enough);
    /// Gives the caller's seat to a new thread during `wait`. Running other tasks on its own stack instead could
    /// bury it under one that waits for it.
    /// If `is_over` is given and such threads are many, the seat first stays empty for as long as others are at work.
    void stand_down(WorkerId seat, const std::function<void()>& wait, const std::function<bool()>& is_over);
    /// Says that a thread of the program is about to sleep, which frees its core.
    void program_sleeps(Thread& thread);
    Pacing& pacing() { return pacing_; }

    [[nodiscard]] bool are_idle() const;
    /// A hint: the threads that are neither searching nor parked.
    [[nodiscard]] std::size_t busy() const;
    /// Counts a seated thread as idle while it waits for the window.
    void set_throttled(bool throttled) { active_ += throttled ? -1 : 1; }

private:
    struct alignas(cache_line) Worker {
        WorkerId id = 0;
        Processor* processor = nullptr;
        SharedPriorityQueue<Task*> inbox;
        alignas(cache_line) std::atomic<int> returning{0}; ///< Threads that stood down and want the seat back.
        std::mutex seat;
        std::thread thread;
    };

    /// What polling the gateways has brought.
    struct News {
        bool any = false;
        Task* task = nullptr; ///< For the caller to run.
    };

    void serve(Worker& worker);
    bool help_in_seat(Thread& thread, Worker& worker, const std::function<bool()>& enough);
    Task* find(Worker& worker);
    Task* search(Thread& thread, Worker& worker);
    bool is_poller(const Thread& thread, Clock::time_point now);
    News pause_until(Thread& thread, Clock::time_point end);
    void poll_between_tasks(Thread& thread);
    Task* park(Worker& worker);
    void work(Thread& thread, Worker& worker, Task* task, const auto& enough);
    void take_seat(Worker& worker);
    void leave_seat(Worker& worker);
    void lend_core(Worker& worker);
    bool has_many_substitutes();
    void leave_seat_empty(const std::function<bool()>& is_over);
    void start_substitute(Worker& worker, const std::shared_ptr<std::atomic<bool>>& relieved);

    Engine* engine_;
    std::vector<Worker> workers_;
    Parking parking_;
    Pacing pacing_;
    std::mutex substitutes_mutex_;
    std::list<std::future<void>> substitutes_;
    std::atomic<int> empty_seats_{0}; ///< Their threads count as active, since each will start a substitute.
    SharedPriorityQueue<Task*> resumed_;
    alignas(cache_line) std::atomic<const Thread*> poller_{nullptr};
    std::atomic<Clock::time_point> poller_seen_at_{};
    alignas(cache_line) std::atomic<int> working_guests_{0};
    alignas(cache_line) std::atomic<int> active_{0}; ///< Threads that are seated or only napping.
};

} // namespace yoke::detail
