// The policies in which idle workers take tasks from shared queues.

#include "sched/builtin.hpp"
#include "sched/shelves.hpp"
#include "sched/stealing_queues.hpp"

#include <bit>

namespace yoke::sched {
namespace {

class PullPolicy : public Scheduler {
public:
    explicit PullPolicy(Machine& machine) : crew{machine} {}

    [[nodiscard]] Traits traits() const final { return {.cpus_interchangeable = true, .calls_finished = false}; }

    Route push(Task task, std::optional<WorkerId> origin) final {
        const Candidates candidates = crew.candidates(task);
        if (candidates.cpu && !candidates.any_cpu) return Route::hand_to(*candidates.cpu);
        shelve(task, candidates, origin);
        return candidates.nodes == 0 ? Route::any_cpu() : Route::anyone();
    }

protected:
    virtual void shelve(Task task, const Candidates& candidates, std::optional<WorkerId> origin) = 0;

    Crew crew;
};

/// One queue for everyone.
template <bool HeedsPriorities>
class Central final : public PullPolicy {
public:
    using PullPolicy::PullPolicy;
    Task pop(WorkerId worker) override { return shelves_.pop(crew[worker]); }

private:
    void shelve(Task task, const Candidates& candidates, std::optional<WorkerId> /*origin*/) override {
        shelves_.push(task, candidates, HeedsPriorities ? task.priority() : 0);
    }

    Shelves shelves_;
};

/// A task waits where its data is, or with the CPU worker that made it ready; idle workers steal.
class LocalityStealing final : public PullPolicy {
public:
    explicit LocalityStealing(Machine& machine)
        : PullPolicy{machine}, cpu_only_{machine, crew.cpus()}, by_node_(crew.devices().size() + 1) {}

    Task pop(WorkerId id) override {
        const WorkerInfo& worker = crew[id];
        Task task = worker.is_device() ? Task{} : cpu_only_.pop(id);
        for (std::size_t step = 0; !task && step < by_node_.size(); ++step) {
            task = by_node_[(worker.node + step) % by_node_.size()].pop(worker);
        }
        return task;
    }

    bool keeps(Task task, WorkerId worker) override {
        return cpu_only_.may_go_first(task) && crew->can_run(task, worker);
    }

private:
    void shelve(Task task, const Candidates& candidates, std::optional<WorkerId> origin) override {
        if (candidates.nodes == 0) return cpu_only_.push(task, origin);
        NodeId nearest = host_node;
        double least = candidates.cpu ? crew->transfer_time(task, *candidates.cpu) : HUGE_VAL;
        for (const WorkerInfo& device : crew.devices()) {
            const double seconds = candidates.has(device) ? crew->transfer_time(task, device.id) : HUGE_VAL;
            if (seconds < least) std::tie(nearest, least) = std::pair{device.node, seconds};
        }
        by_node_[nearest].push(task, candidates, task.priority());
    }

    StealingQueues cpu_only_;
    std::vector<Shelves> by_node_;
};

/// Devices take the tasks that they speed up most, and CPUs those that they speed up least
/// (Agullo and others, "Task-based FMM for heterogeneous architectures", 2016).
class Heteroprio final : public PullPolicy {
public:
    using PullPolicy::PullPolicy;

    Task pop(WorkerId id) override {
        const WorkerInfo& worker = crew[id];
        return shelves_.pop(worker, [&](const Shelves::Label& label, std::size_t tasks) -> std::optional<int> {
            const int liking = worker.is_device() ? label.grade : -label.grade;
            // The slower kind takes a task only if the faster would not get to it in the time that it needs.
            const auto rivals = worker.is_device() ? (label.any_cpu ? crew.cpus() : 0)
                                                   : static_cast<unsigned>(std::popcount(label.nodes));
            if (liking < 0 && static_cast<double>(tasks) < std::ldexp(rivals, -liking)) return std::nullopt;
            return liking;
        });
    }

private:
    static constexpr int extreme = 20;

    /// The grade is the base-2 logarithm of the speed-up.
    void shelve(Task task, const Candidates& candidates, std::optional<WorkerId> /*origin*/) override {
        int grade = candidates.cpu ? -extreme : extreme;
        for (const WorkerInfo& device : crew.devices()) {
            if (!candidates.cpu || !candidates.has(device)) continue;
            const double speed_up =
                (crew->run_time(task, *candidates.cpu) + 1e-9) / (crew->run_time(task, device.id) + 1e-9);
            grade = std::clamp(static_cast<int>(std::log2(speed_up)), grade, extreme);
        }
        shelves_.push(task, candidates, task.priority(), grade);
    }

    Shelves shelves_;
};

} // namespace

std::unique_ptr<Scheduler> make_eager(Machine& machine) {
    return std::make_unique<Central<false>>(machine);
}

std::unique_ptr<Scheduler> make_prio(Machine& machine) {
    return std::make_unique<Central<true>>(machine);
}

std::unique_ptr<Scheduler> make_ws(Machine& machine) {
    return std::make_unique<LocalityStealing>(machine);
}

std::unique_ptr<Scheduler> make_heteroprio(Machine& machine) {
    return std::make_unique<Heteroprio>(machine);
}

} // namespace yoke::sched
