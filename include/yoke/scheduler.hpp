#pragma once

/// @file
/// The interface behind every scheduling policy. docs/writing-a-scheduler.md is the guide.

#include <yoke/backend.hpp>
#include <yoke/detail/data.hpp>
#include <yoke/worker.hpp>

#include <limits>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

namespace yoke {
namespace detail {
struct Task;
}

/// A handle as a policy sees it. Its `id` is unique while the data lives, and may be reused after that.
struct Datum {
    const void* id;
    std::size_t bytes; ///< What it takes on a device.
};

/// A task as a policy sees it. It is valid from `submitted` or `push` until the policy gives it out, and again
/// during `finished`. After that it can only be compared.
class YOKE_API Task {
public:
    /// One of its accesses.
    struct Operand {
        Datum data;
        Mode mode;
    };

    Task() = default;
    explicit Task(detail::Task* task) : task_{task} {}

    explicit operator bool() const { return task_ != nullptr; }
    friend bool operator==(const Task&, const Task&) = default;

    /// The codelet's name.
    [[nodiscard]] std::string_view name() const;
    [[nodiscard]] int priority() const;
    /// 0 if the program gave no hint.
    [[nodiscard]] double flops() const;
    [[nodiscard]] std::size_t operand_count() const;
    [[nodiscard]] Operand operand(std::size_t index) const;
    /// The tasks, submitted so far, that wait directly for this one. They stay valid until it is given out.
    /// During `finished`, it may have none left.
    [[nodiscard]] std::vector<Task> successors() const;
    /// Whether options narrow down its workers, so that two of one kind may differ in `Machine::can_run`.
    [[nodiscard]] bool is_restricted() const;
    /// Whether it went through `Scheduler::submitted`.
    [[nodiscard]] bool was_announced() const;

    /// A number for the policy's own use, at first 0.
    [[nodiscard]] float& note() const;
    /// Among the tasks of one priority that a device has taken, it starts those with higher values first.
    void set_urgency(float urgency) const;
    /// If it runs on a device, has what it writes copied to the host straight afterwards.
    void write_back_results() const;

    /// For Yoke's engine.
    [[nodiscard]] detail::Task* get() const { return task_; }

private:
    detail::Task* task_ = nullptr;
};

/// What a policy can ask of the runtime, from any thread and inside any of its own calls.
class YOKE_API Machine : public Interface {
public:
    [[nodiscard]] virtual std::span<const WorkerInfo> workers() const = 0;
    /// Seconds since the runtime started; virtual ones in a simulation.
    [[nodiscard]] virtual double now() const = 0;

    /// Whether the worker has an implementation, the task's options allow it, and the operands fit in its memory.
    /// A lost device can run only what no other worker can, so every task has a worker to go to, if only to fail.
    [[nodiscard]] virtual bool can_run(Task task, WorkerId worker) const = 0;
    /// Whether a device has been lost, after which two of one model may differ in `can_run`.
    [[nodiscard]] virtual bool has_lost_devices() const { return false; }
    /// Predicted seconds to run the task, on a worker that can. On a device, it is the task's share of the device's
    /// time, as several run at once.
    [[nodiscard]] virtual double run_time(Task task, WorkerId worker) const = 0;
    /// Whether that prediction comes from timing tasks like this one.
    [[nodiscard]] virtual bool is_measured(Task task, WorkerId worker) const = 0;
    /// Predicted seconds to bring the operands that the worker's memory lacks.
    [[nodiscard]] virtual double transfer_time(Task task, WorkerId worker) const = 0;
    /// Whether the worker's memory has a current copy of the operand, or one is on its way.
    [[nodiscard]] virtual bool is_resident(Task task, std::size_t operand, WorkerId worker) const = 0;

    /// Starts copying the inputs of a task that has been pushed to a device, as far as they fit without evicting.
    virtual void prefetch(Task task, WorkerId worker) = 0;
    /// Gets the worker to call `pop`, for a task that the policy had held back.
    virtual void wake(WorkerId worker) = 0;
    /// As `wake`, for some idle CPU worker.
    virtual void wake_cpu() = 0;
};

/// A policy's answer to `push`: who should look for the task.
struct Route {
    enum class To : std::uint8_t { anyone, any_cpu, worker, inbox };
    To to;
    WorkerId worker = 0;

    /// The policy keeps the task, and gives it to the first capable worker that asks.
    static Route anyone() { return {To::anyone}; }
    /// The policy keeps the task, and gives it to the first CPU worker that asks.
    static Route any_cpu() { return {To::any_cpu}; }
    /// The policy keeps the task until this worker asks.
    static Route only(WorkerId worker) { return {To::worker, worker}; }
    /// The policy does not keep the task: Yoke puts it in the worker's own queue, which is ordered by priority.
    static Route hand_to(WorkerId worker) { return {To::inbox, worker}; }
};

/// Decides which worker runs each ready task, and in what order.
///
/// All members are called concurrently, from workers and from submitting threads, except that calls naming one worker
/// (as `origin`, for `push`) never overlap. `SerialScheduler` spares you that. No call may block or submit tasks.
class YOKE_API Scheduler : public Interface {
public:
    /// What a policy asks of the runtime around it.
    struct Traits {
        /// Predicted seconds of work that a device takes ahead of time, to fetch operands while it computes.
        double device_lookahead = 1e-3;
        /// Whether a task that had to wait for its operands may resume on any CPU worker.
        bool cpus_interchangeable = false;
        bool calls_finished = true;
        /// `submitted` is called for the tasks with a hint of at least so many flops, or at least so many bytes.
        double announce_flops = std::numeric_limits<double>::infinity();
        std::size_t announce_bytes = std::numeric_limits<std::size_t>::max();
    };
    /// Asked once.
    [[nodiscard]] virtual Traits traits() const { return {}; }

    /// Takes a task whose predecessors have all finished, or have been committed to a device.
    /// `origin` is the CPU worker that made it ready, if one did.
    virtual Route push(Task task, std::optional<WorkerId> origin) = 0;
    /// Gives the worker a task that it can run, or none. Idle workers call it in a loop before they sleep.
    virtual Task pop(WorkerId worker) = 0;

    /// Shows a task before it is ready. Its predecessors may have ended, so only compare them.
    virtual void submitted(Task /*task*/, std::span<const Task> /*predecessors*/) {}
    /// Whether a worker that has just made `task` ready may run it next, in place of `push` and `pop`.
    /// It may be pushed all the same.
    virtual bool keeps(Task /*task*/, WorkerId /*worker*/) { return false; }
    /// Reports that the worker is done with a task. One that is to be retried, or whose device is lost, is then
    /// pushed again, as a task that was never announced.
    virtual void finished(Task /*task*/, WorkerId /*worker*/) {}
    /// A device is running out of memory. Of some data that it could evict, least recently used first, put first
    /// what should go first.
    virtual void order_victims(std::span<Datum> /*candidates*/, WorkerId /*device*/) {}
};

/// A base for policies that are not thread-safe: Yoke calls one of its members at a time.
class YOKE_API SerialScheduler : public Scheduler {
public:
    /// Yoke holds this during each call. Take it to use the policy from a thread of your own.
    [[nodiscard]] std::mutex& mutex() { return mutex_; }

private:
    std::mutex mutex_;
};

/// The names that `YOKE_SCHED` knows.
YOKE_API std::vector<std::string> policy_names();
/// The built-in policy of that name, or the one in the shared library at that path. Throws `ConfigError`.
YOKE_API SchedulerFactory find_policy(const std::string& name);

/// Runs a policy through task graphs of many kinds, on CPUs and sim devices, and returns what went wrong.
YOKE_API std::vector<std::string> check_policy(const SchedulerFactory& make_policy);

} // namespace yoke

/// Lets `YOKE_SCHED` name the shared library that this is in. `Policy` is constructed from a `yoke::Machine&`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define YOKE_EXPORT_POLICY(Policy)                                                                                     \
    extern "C" YOKE_API yoke::Scheduler* yoke_make_policy(yoke::Machine& machine) {                                    \
        return new Policy{machine};                                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)
