#pragma once

#include "data/data_state.hpp"
#include "graph/graph.hpp"
#include "runtime/cpus/worker_lock.hpp"
#include "runtime/tasks/shared_reads.hpp"

#include <sys/types.h>

#include <chrono>
#include <map>
#include <memory_resource>
#include <mutex>
#include <thread>

namespace yoke::trace {
struct Probe;
}

namespace yoke::detail {

class InsideTask;
struct Leave;

/// What `Pacing` last saw of a thread.
struct Pace {
    std::chrono::steady_clock::time_point noted_at;
    std::uint64_t created = 0;
    std::uint64_t done = 0;
    std::optional<WorkerId> lender; ///< The worker whose core it has, or has had.
    std::chrono::steady_clock::time_point lent_until;
};

/// Where a thread stands with the window of pending tasks.
struct WindowState {
    std::uint64_t next_check = 0;                    ///< In tasks that it has created.
    std::size_t allowance = 0;                       ///< How far the window has yielded to it.
    unsigned yields = 0;                             ///< How often, behind tasks that seem to be slow.
    std::size_t counted_allowance = 0;               ///< At the last of those.
    std::chrono::steady_clock::time_point lapses_at; ///< From then on, the allowance ends once it is used up.
    /// The least by which the tasks that it has created exceeded those that it has run, since the window filled.
    std::optional<std::int64_t> least_surplus;
};

/// What one thread, Yoke's or the program's, keeps for one runtime.
struct Thread {
    Thread(Engine& owner, TaskPools& pools, Pool<DataBlock>& states)
        : engine{owner}, data_blocks{states}, graph{pools} {}

    /// Whether it runs tasks as a CPU worker, though it may be away from the seat.
    [[nodiscard]] bool has_worker() const { return seat || leave; }
    /// Whether it is directly inside the body of a task that has one CPU worker. Steps and teams must not be held up.
    [[nodiscard]] bool is_in_plain_body() const;
    /// Whether it has ready tasks in hand, or is running one that needs no seat, such as an `Inline` task or a
    /// callback. Relaxed: to other threads it is a hint, which matters only if it lasts.
    [[nodiscard]] bool is_draining() const { return draining.load(std::memory_order_relaxed); }

    Engine& engine;
    trace::Probe* probe = nullptr;      ///< Null unless the engine has a tracer.
    std::optional<WorkerId> seat;       ///< The CPU worker that it is, or stands in for.
    std::shared_ptr<Leave> leave;       ///< In place of `seat`, while its task is away from that.
    std::optional<WorkerId> running_on; ///< The worker of the body that it is inside.
    unsigned depth = 0;                 ///< How many bodies and callbacks it is inside. Inside one it must not block.
    const InsideTask* innermost = nullptr;
    std::atomic<bool> draining{false};
    bool in_team = false;
    std::atomic<pid_t> system_id{0};
    WindowState window;
    std::chrono::steady_clock::time_point next_poll; ///< Of the gateways, between two tasks.
    PrivateVector<Operand> sorted_operands;
    PrivateVector<Operand> operands_with_future;
    Pace pace;
    SharedReads shared_reads;
    double untimed_seconds = 0;
    std::array<CostRecord*, 16> recent_costs{};
    Pool<DataBlock>::Cache data_blocks;
    Graph graph;
    bool is_worker = false;
    Thread* older = nullptr;
};

/// Marks the thread as running the program's code on the runtime's behalf.
class InsideTask {
public:
    explicit InsideTask(Thread& thread, std::optional<WorkerId> worker = std::nullopt, Task* task = nullptr)
        : thread_{&thread}, task_{task}, outer_{std::exchange(thread.innermost, this)},
          outer_worker_{std::exchange(thread.running_on, worker)}, depth_{++thread.depth} {}
    InsideTask(const InsideTask&) = delete;
    InsideTask& operator=(const InsideTask&) = delete;
    ~InsideTask() {
        if (hold_) hold_->release();
        --thread_->depth;
        thread_->running_on = outer_worker_;
        thread_->innermost = outer_;
    }

    /// Has no other task that relies on this CPU worker run until this one ends or waits. It is for the innermost.
    void rely_on_worker() const;
    /// The same, before the body starts.
    void rely_on_worker_from_start() const;
    /// Throws `DeadlockError` if another task that relies on the worker has run beside this one.
    void check_reliance() const {
        if (hold_ && hold_->has_overlapped()) report_overlap();
    }
    /// That of this frame or an outer one, if one relies on its worker.
    [[nodiscard]] WorkerLock::Hold* find_hold() const;

    /// Null unless it is a body on the host, whose successors are still waiting.
    [[nodiscard]] Task* task() const { return task_; }
    [[nodiscard]] const InsideTask* outer() const { return outer_; }
    /// Whether the body is over. It is for the innermost, and relies on `Finishing`.
    [[nodiscard]] bool is_finishing() const { return thread_->depth > depth_; }
    /// Tells it from the others, past and present.
    [[nodiscard]] std::pair<const void*, TaskRef> identity() const {
        return {this, task_ ? TaskRef::to(*task_) : TaskRef{}};
    }

private:
    /// Null if the frame already has a hold, or needs none.
    [[nodiscard]] WorkerLock::Hold* add_hold() const;
    [[noreturn]] void report_overlap() const;

    Thread* thread_;
    Task* task_;
    const InsideTask* outer_;
    std::optional<WorkerId> outer_worker_;
    unsigned depth_;
    mutable std::optional<WorkerLock::Hold> hold_; ///< The body takes it, through `Thread::innermost`.
};

/// Marks the thread as destroying what a task or callback has captured, which may be the last copy of a handle.
class Finishing {
public:
    explicit Finishing(Thread& thread) : thread_{&thread} { ++thread.depth; }
    Finishing(const Finishing&) = delete;
    Finishing& operator=(const Finishing&) = delete;
    ~Finishing() { --thread_->depth; }

private:
    Thread* thread_;
};

/// Marks the thread as one that will deal with the tasks that it makes ready.
class Draining {
public:
    explicit Draining(Thread& thread) : thread_{&thread}, was_draining_{thread.is_draining()} { set(true); }
    Draining(const Draining&) = delete;
    Draining& operator=(const Draining&) = delete;
    ~Draining() { set(was_draining_); }

private:
    void set(bool draining) { thread_->draining.store(draining, std::memory_order_relaxed); }

    Thread* thread_;
    bool was_draining_;
};

/// The threads that have used a runtime. Each counts its own tasks, so that no counter is shared.
class Threads {
public:
    explicit Threads(Engine& engine);

    Thread& current() { return last_used.owner == id_ ? *last_used.thread : find_current(); }

    /// Tasks created and not done. It is 0 only if there was a moment with none.
    [[nodiscard]] std::uint64_t pending() const;
    [[nodiscard]] std::uint64_t created() const;
    [[nodiscard]] std::uint64_t done() const;
    [[nodiscard]] std::vector<pid_t> draining() const;
    void for_each_task_block(const auto& visit) { pools_.tasks.for_each(visit); }

private:
    struct LastUsed {
        std::uint64_t owner;
        Thread* thread;
    };
    [[gnu::tls_model("initial-exec")]] static constinit thread_local LastUsed last_used;

    Thread& find_current();
    [[nodiscard]] std::uint64_t sum(const auto& count) const;

    Engine* engine_;
    std::uint64_t id_; ///< Never reused, unlike an address.
    std::atomic<Thread*> newest_{nullptr};
    alignas(cache_line) std::mutex mutex_;
    TaskPools pools_;
    Pool<DataBlock> data_blocks_;
    /// `malloc` would put each at the same offset in its own arena, and their counts would evict each other.
    std::pmr::monotonic_buffer_resource side_by_side_{std::pmr::new_delete_resource()};
    /// The system reuses the identifiers of ended threads, and so their states.
    std::pmr::map<std::thread::id, Thread> by_id_{&side_by_side_};
};

} // namespace yoke::detail
