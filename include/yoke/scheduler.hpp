#pragma once

/// @file
/// The interface behind every scheduling policy.

#include <yoke/backend.hpp>
#include <yoke/worker.hpp>

#include <optional>
#include <span>
#include <string_view>

namespace yoke {
namespace detail {
struct Task;
}

/// A task as a policy sees it. It is valid from `push` until the policy has given it out, and during `finished`.
class YOKE_API Task {
public:
    Task() = default;
    explicit Task(detail::Task* task) : task_{task} {}

    explicit operator bool() const { return task_ != nullptr; }
    friend bool operator==(const Task&, const Task&) = default;

    [[nodiscard]] std::string_view name() const;
    [[nodiscard]] int priority() const;
    /// Whether options narrow down its workers, so that two of one kind may differ in `Machine::can_run`.
    [[nodiscard]] bool is_restricted() const;
    /// A number for the policy's own use.
    [[nodiscard]] float& note() const;

    /// For Yoke's engine.
    [[nodiscard]] detail::Task* get() const { return task_; }

private:
    detail::Task* task_ = nullptr;
};

/// What a policy can ask of the runtime, from any thread.
class YOKE_API Machine : public Interface {
public:
    [[nodiscard]] virtual std::span<const WorkerInfo> workers() const = 0;
    /// Whether the worker has an implementation, the task's options allow it, and the operands fit in its memory.
    [[nodiscard]] virtual bool can_run(Task task, WorkerId worker) const = 0;
    /// Predicted seconds to run the task.
    [[nodiscard]] virtual double run_time(Task task, WorkerId worker) const = 0;
    /// Whether that prediction comes from measurements rather than from nominal rates.
    [[nodiscard]] virtual bool is_measured(Task task, WorkerId worker) const = 0;
    /// Predicted seconds to bring the operands that the worker's memory lacks.
    [[nodiscard]] virtual double transfer_time(Task task, WorkerId worker) const = 0;
    /// Gets an idle CPU worker to call `pop`. Needed only after moving tasks out of sight and back within `pop`.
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
    /// The policy does not keep the task: Yoke puts it in the worker's own queue.
    static Route hand_to(WorkerId worker) { return {To::inbox, worker}; }
};

/// Decides which worker runs each ready task, and in what order.
///
/// All members are called concurrently, except that calls naming one worker (as `origin`, for `push`) never overlap.
class YOKE_API Scheduler : public Interface {
public:
    struct Traits {
        /// Predicted seconds of work that a device takes ahead of time, to fetch operands while it computes.
        double device_lookahead = 0;
        /// Whether a task that had to wait for its operands may resume on any CPU worker.
        bool cpus_interchangeable = false;
    };
    [[nodiscard]] virtual Traits traits() const { return {}; }

    /// Takes a task whose predecessors have all finished, or have been committed to a device.
    /// `origin` is the CPU worker that made it ready, if one did.
    virtual Route push(Task task, std::optional<WorkerId> origin) = 0;
    /// Gives the worker a task that it can run, or none. Idle workers call it in a loop before they sleep.
    virtual Task pop(WorkerId worker) = 0;
    /// Whether a CPU worker that has just made `task` ready should run it next, in place of `push` and `pop`.
    virtual bool keeps(Task /*task*/, WorkerId /*worker*/) { return false; }
    /// Reports the end of a task that went through `push` or `keeps`, in a runtime with devices.
    virtual void finished(Task /*task*/, WorkerId /*worker*/) {}
};

} // namespace yoke
