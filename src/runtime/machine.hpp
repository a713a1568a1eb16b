#pragma once

#include "graph/task.hpp"
#include "sched/cost_model.hpp"
#include "support/signal.hpp"

#include <yoke/scheduler.hpp>

namespace yoke::detail {

/// Says which workers can run a task and at what cost, to policies and to the engine.
class MachineView final : public Machine {
public:
    /// The implementation that a worker will run.
    struct Plan {
        unsigned implementation = 0;
        Timing* timing = nullptr;
        double seconds = 0;
    };

    explicit MachineView(Engine& engine);

    [[nodiscard]] std::span<const WorkerInfo> workers() const override;
    [[nodiscard]] double now() const override;
    [[nodiscard]] bool can_run(yoke::Task task, WorkerId worker) const override;
    [[nodiscard]] bool has_lost_devices() const override;
    [[nodiscard]] double run_time(yoke::Task task, WorkerId worker) const override;
    [[nodiscard]] bool is_measured(yoke::Task task, WorkerId worker) const override;
    [[nodiscard]] double transfer_time(yoke::Task task, WorkerId worker) const override;
    [[nodiscard]] bool is_resident(yoke::Task task, std::size_t operand, WorkerId worker) const override;
    void prefetch(yoke::Task task, WorkerId worker) override;
    void wake(WorkerId worker) override;
    void wake_cpu() override;

    /// True for most tasks, and quicker than `can_run`.
    [[nodiscard]] bool suits_every_cpu(const Task& task) const {
        return task.type->simply_cpu && !task.rare && cpus_take_any_size_;
    }

    /// As `can_run`, had no device been lost.
    [[nodiscard]] bool is_suited(Task& task, WorkerId worker) const;

    /// Throws `NoWorkerError` or `CapacityError` unless some worker can run the task.
    void check_runnable(Task& task) const;
    /// Throws `NoWorkerError` if the worker may run none of the implementations.
    [[nodiscard]] Plan plan(Task& task, WorkerId worker) const;
    /// Asks the task's `CanExecute` and `Duration` about the workers, once.
    void consult_options(Task& task) const;

    /// Throws `UsageError` if there is no such worker.
    [[nodiscard]] const WorkerInfo& info_of(WorkerId worker) const;

private:
    [[nodiscard]] std::size_t capacity(const WorkerInfo& worker) const;
    [[nodiscard]] bool fits(Task& task, const WorkerInfo& worker) const;
    [[nodiscard]] CostRecord& cost_record(Task& task) const;

    Engine* engine_;
    bool cpus_take_any_size_;
    Clock::time_point started_ = Clock::now();
};

} // namespace yoke::detail
