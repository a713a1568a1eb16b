#include "sched/policies.hpp"
#include "sched/stealing_queues.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace yoke::detail {
namespace {

/// Predicted work that has been placed and has not finished. Integer, so that it returns to exactly zero.
class alignas(cache_line) Backlog {
public:
    // Relaxed: it only steers placement.
    void add(float seconds) { nanoseconds_.fetch_add(std::llround(seconds * 1e9), std::memory_order_relaxed); }
    [[nodiscard]] double seconds() const {
        return static_cast<double>(nanoseconds_.load(std::memory_order_relaxed)) * 1e-9;
    }

private:
    std::atomic<std::int64_t> nanoseconds_{0};
};

class AutoPolicy final : public Scheduler {
public:
    explicit AutoPolicy(Machine& machine)
        : machine_{&machine},
          cpus_{static_cast<WorkerId>(std::ranges::count(machine.workers(), host_node, &WorkerInfo::node))},
          devices_(machine.workers().size() - cpus_), cpu_queues_{machine, cpus_} {}

    [[nodiscard]] Traits traits() const override { return {device_lookahead, true}; }

    Route push(yoke::Task task, std::optional<WorkerId> origin) override {
        const Choice cpu = choose_cpu(task);
        if (const auto device = devices_.empty() ? std::nullopt : place(task, cpu.worker)) {
            devices_[*device - cpus_].queue.push(task, task.priority());
            return Route::only(*device);
        }
        if (!cpu.any) return Route::hand_to(cpu.worker.value());
        cpu_queues_.push(task, origin);
        return Route::any_cpu();
    }

    yoke::Task pop(WorkerId worker) override {
        return worker < cpus_ ? cpu_queues_.pop(worker) : devices_[worker - cpus_].queue.pop();
    }

    bool keeps(yoke::Task task, WorkerId worker) override {
        if (!cpu_queues_.may_go_first(task)) return false;
        if (devices_.empty()) return !task.is_restricted() || machine_->can_run(task, worker);
        return machine_->can_run(task, worker) && !runs_on_a_device(task);
    }

    void finished(yoke::Task task, WorkerId worker) override {
        if (task.note() > 0) backlog(worker).add(-task.note());
    }

private:
    /// Long enough to hide the upload of a column of large tiles, short enough for priorities to matter.
    static constexpr double device_lookahead = 0.02;
    /// Any task may be on the critical path, so none goes to a worker this much slower than the best.
    static constexpr double tolerated_slowdown = 16;
    static constexpr double never = std::numeric_limits<double>::infinity();

    struct DeviceState {
        SharedPriorityQueue<yoke::Task> queue;
        Backlog backlog;
    };
    struct Choice {
        std::optional<WorkerId> worker;
        bool any = false; ///< Every CPU worker would do.
    };

    Backlog& backlog(WorkerId worker) { return worker < cpus_ ? cpu_backlog_ : devices_[worker - cpus_].backlog; }

    [[nodiscard]] bool runs_on_a_device(yoke::Task task) const {
        return std::ranges::any_of(machine_->workers().subspan(cpus_),
                                   [&](const WorkerInfo& device) { return machine_->can_run(task, device.id); });
    }

    Choice choose_cpu(yoke::Task task) {
        if (cpus_ == 0) return {};
        if (!task.is_restricted()) return devices_.empty() || machine_->can_run(task, 0) ? Choice{0, true} : Choice{};
        const WorkerId first = turn_.fetch_add(1, std::memory_order_relaxed); // any start will do
        Choice choice{std::nullopt, true};
        for (WorkerId step = 0; step < cpus_; ++step) {
            const WorkerId worker = (first + step) % cpus_;
            if (!machine_->can_run(task, worker)) {
                choice.any = false;
            } else if (!choice.worker) {
                choice.worker = worker;
            }
        }
        return choice;
    }

    /// The device that would finish the task first, or none if the CPUs would. Adds the task to that backlog.
    std::optional<WorkerId> place(yoke::Task task, std::optional<WorkerId> cpu) {
        std::optional<WorkerId> best;
        double best_finish = never;
        double best_cost = 0;
        double best_run = 0;
        double best_backlog = 0;
        for (const WorkerInfo& device : machine_->workers().subspan(cpus_)) {
            if (!machine_->can_run(task, device.id)) continue;
            const double waiting = backlog(device.id).seconds();
            const double run = machine_->run_time(task, device.id);
            const double cost = run + machine_->transfer_time(task, device.id);
            if (best && waiting + cost >= best_finish) continue;
            best = device.id;
            best_finish = waiting + cost;
            best_cost = cost;
            best_run = run;
            best_backlog = waiting;
        }
        if (!best) return std::nullopt;

        if (cpu) {
            const double run = machine_->run_time(task, *cpu);
            const double transfer = machine_->transfer_time(task, *cpu);
            // Data that is on a device may still have to be computed there.
            const double start = std::max(cpu_backlog_.seconds() / cpus_, transfer > 0 ? best_backlog : 0);
            const bool cpu_too_slow = run > tolerated_slowdown * best_run && run > best_cost;
            const bool device_too_slow = best_run > tolerated_slowdown * (run + transfer);
            if (device_too_slow || (!cpu_too_slow && start + transfer + run < best_finish)) {
                cpu_backlog_.add(task.note() = static_cast<float>(run));
                return std::nullopt;
            }
        }
        backlog(*best).add(task.note() = static_cast<float>(best_run));
        return best;
    }

    Machine* machine_;
    WorkerId cpus_;
    std::vector<DeviceState> devices_;
    StealingQueues cpu_queues_;
    Backlog cpu_backlog_;
    std::atomic<WorkerId> turn_{0};
};

} // namespace

std::unique_ptr<Scheduler> make_auto_policy(Machine& machine) {
    return std::make_unique<AutoPolicy>(machine);
}

} // namespace yoke::detail
