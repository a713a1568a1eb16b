// The policies that choose a task's worker as soon as it is ready.

#include "sched/builtin.hpp"
#include "sched/crew.hpp"

#include <deque>
#include <map>
#include <random>

namespace yoke::sched {
namespace {

/// Places each task where it should finish first, transfers included, and starts those transfers.
/// If `sorted`, a worker takes its tasks by priority, and among equals one whose data is at hand.
class ModelledQueues final : public Scheduler {
public:
    ModelledQueues(Machine& machine, bool sorted)
        : crew_{machine}, sorted_{sorted}, queues_(machine.workers().size()) {}

    [[nodiscard]] Traits traits() const override { return {.device_lookahead = 0.01}; }

    Route push(Task task, std::optional<WorkerId> /*origin*/) override {
        const Candidates candidates = crew_.candidates(task);
        const auto backlog = [this](const WorkerInfo& worker) { return queues_[worker.id].backlog.seconds(); };
        Offer best = crew_.best_device(task, candidates, backlog);
        if (candidates.cpu) {
            const WorkerId id = candidates.any_cpu ? least_loaded_cpu() : *candidates.cpu;
            if (const Offer cpu = crew_.offer(task, id, backlog(crew_[id]));
                !best.worker || cpu.finish() <= best.finish())
                best = cpu;
        }

        const WorkerId worker = best.worker->id;
        Queue& queue = queues_[worker];
        queue.backlog.add(task, best.run);
        if (best.transfer > 0) crew_->prefetch(task, worker);
        const std::scoped_lock lock{queue.lock};
        queue.by_priority[sorted_ ? task.priority() : 0].push_back(task);
        ++queue.size;
        return Route::only(worker);
    }

    Task pop(WorkerId worker) override {
        Queue& queue = queues_[worker];
        if (queue.size == 0) return {};
        const std::scoped_lock lock{queue.lock};
        while (queue.by_priority.begin()->second.empty()) queue.by_priority.erase(queue.by_priority.begin());
        std::deque<Task>& tasks = queue.by_priority.begin()->second;
        const auto last = tasks.begin() + (sorted_ ? std::min(std::ssize(tasks), max_compared) : 0);
        auto nearest =
            std::find_if(tasks.begin(), last, [&](Task task) { return crew_->transfer_time(task, worker) == 0; });
        if (nearest == last) nearest = tasks.begin();
        const Task task = *nearest;
        tasks.erase(nearest);
        --queue.size;
        return task;
    }

    void finished(Task task, WorkerId worker) override { queues_[worker].backlog.remove(task); }

private:
    static constexpr std::ptrdiff_t max_compared = 16;

    struct Queue {
        Backlog backlog;
        std::atomic<std::size_t> size{0};
        detail::SpinLock lock;
        std::map<int, std::deque<Task>, std::greater<>> by_priority;
    };

    [[nodiscard]] WorkerId least_loaded_cpu() const {
        WorkerId best = 0;
        double least = queues_[0].backlog.seconds();
        for (WorkerId cpu = 1; cpu < crew_.cpus() && least > 0; ++cpu) {
            if (const double seconds = queues_[cpu].backlog.seconds(); seconds < least)
                std::tie(best, least) = std::pair{cpu, seconds};
        }
        return best;
    }

    Crew crew_;
    bool sorted_;
    std::vector<Queue> queues_;
};

/// Draws a worker, with a chance in proportion to its nominal speed.
class Random final : public SerialScheduler {
public:
    explicit Random(Machine& machine) : machine_{&machine} {}

    Route push(Task task, std::optional<WorkerId> /*origin*/) override {
        WorkerId drawn = 0;
        double total = 0;
        for (const WorkerInfo& worker : machine_->workers()) {
            if (!machine_->can_run(task, worker.id)) continue;
            const double weight = std::max(worker.rates.flops, 1.0);
            total += weight;
            if (std::bernoulli_distribution{weight / total}(generator_)) drawn = worker.id;
        }
        return Route::hand_to(drawn);
    }

    Task pop(WorkerId /*worker*/) override { return {}; }

private:
    Machine* machine_;
    std::mt19937_64 generator_; // always seeded alike, so that simulations repeat
};

} // namespace

std::unique_ptr<Scheduler> make_dmda(Machine& machine) {
    return std::make_unique<ModelledQueues>(machine, false);
}

std::unique_ptr<Scheduler> make_dmdas(Machine& machine) {
    return std::make_unique<ModelledQueues>(machine, true);
}

std::unique_ptr<Scheduler> make_random(Machine& machine) {
    return std::make_unique<Random>(machine);
}

} // namespace yoke::sched
