// A `starpu_sched_policy` as a Yoke policy.

#include "policy.hpp"

#include "codelet.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <unordered_map>

namespace yoke::starpu {
namespace {

constexpr unsigned only_context = 0;
thread_local std::optional<WorkerId> popping;

class CustomPolicy;
std::atomic<CustomPolicy*> custom_policy{nullptr};

class CustomPolicy final : public SerialScheduler {
public:
    CustomPolicy(Machine& machine, const starpu_sched_policy& functions)
        : machine_{&machine}, functions_{functions}, ids_(machine.workers().size()), own_(ids_.size()) {
        std::iota(ids_.begin(), ids_.end(), 0);
        workers.workerids = ids_.data();
        workers.nworkers = static_cast<unsigned>(ids_.size());
        custom_policy = this;
    }

    ~CustomPolicy() override {
        if (is_started_ && functions_.remove_workers)
            functions_.remove_workers(only_context, ids_.data(), workers.nworkers);
        if (is_started_ && functions_.deinit_sched) functions_.deinit_sched(only_context);
        custom_policy = nullptr;
    }

    void start() {
        const std::scoped_lock lock{mutex()};
        if (functions_.init_sched) functions_.init_sched(only_context);
        if (functions_.add_workers) functions_.add_workers(only_context, ids_.data(), workers.nworkers);
        is_started_ = true;
    }

    void schedule() {
        if (!functions_.do_schedule) return;
        const std::scoped_lock lock{mutex()};
        functions_.do_schedule(only_context);
        wake_all();
    }

    Route push(Task task, std::optional<WorkerId> /*origin*/) override {
        const Call* call = DynamicCodelet<Call>::state_of(task);
        if (call && !call->is_method && !call->task->execute_on_a_specific_worker) {
            pushed_.emplace(call->task, task);
            if (functions_.push_task(call->task) != 0) throw PolicyError{"push_task did not return 0"};
        } else {
            shared_.push_back(task);
        }
        wake_all(); // the policy may keep it for any one worker
        return Route::anyone();
    }

    Task pop(WorkerId worker) override {
        for (std::deque<Task>* tasks : {&own_[worker], &shared_}) {
            const auto found = std::ranges::find_if(*tasks, [&](Task task) { return machine_->can_run(task, worker); });
            if (found == tasks->end()) continue;
            const Task task = *found;
            tasks->erase(found);
            return task;
        }
        if (!is_started_ || !functions_.pop_task) return {};
        popping = worker;
        starpu_task* given = functions_.pop_task(only_context);
        popping.reset();
        if (!given) return {};
        const Task task = take(given);
        if (machine_->can_run(task, worker)) return task;
        shared_.push_back(task);
        wake_all();
        return {};
    }

    /// From within the policy's functions.
    void give(WorkerId worker, starpu_task* given, bool goes_first) {
        const Task task = take(given);
        std::deque<Task>& tasks = machine_->can_run(task, worker) ? own_[worker] : shared_;
        goes_first ? tasks.push_front(task) : tasks.push_back(task);
        machine_->wake(worker);
    }

    void wake(WorkerId worker) { machine_->wake(worker); }

    void* data = nullptr;
    starpu_worker_collection workers{
        .has_next = [](starpu_worker_collection* all, starpu_sched_ctx_iterator* at) -> unsigned {
            return std::cmp_less(at->cursor, all->nworkers);
        },
        .get_next = [](starpu_worker_collection* all,
                       starpu_sched_ctx_iterator* at) { return all->workerids[at->cursor++]; },
        .init_iterator = [](starpu_worker_collection* /*all*/, starpu_sched_ctx_iterator* at) { at->cursor = 0; }};

private:
    Task take(starpu_task* given) {
        const auto node = pushed_.extract(given);
        if (!node) throw PolicyError{"it gave out a task that it did not have"};
        return node.mapped();
    }

    void wake_all() {
        for (const WorkerInfo& worker : machine_->workers()) machine_->wake(worker.id);
    }

    Machine* machine_;
    starpu_sched_policy functions_;
    std::vector<int> ids_;
    bool is_started_ = false;
    std::unordered_map<starpu_task*, Task> pushed_;
    std::vector<std::deque<Task>> own_; ///< By worker.
    std::deque<Task> shared_; ///< Tasks that are Yoke's, tied to a worker, or given to one that cannot run them.
};

CustomPolicy& the_policy() {
    CustomPolicy* policy = custom_policy;
    STARPU_ASSERT_MSG(policy, "the call is for a custom policy, and there is none");
    return *policy;
}

} // namespace

SchedulerFactory adapt_policy(const starpu_sched_policy& policy) {
    if (!policy.push_task) throw UsageError{"a starpu_sched_policy needs a push_task"};
    return [policy](Machine& machine) { return std::make_unique<CustomPolicy>(machine, policy); };
}

void start_custom_policy() {
    if (CustomPolicy* policy = custom_policy) policy->start();
}

std::optional<WorkerId> popping_worker() {
    return popping;
}

} // namespace yoke::starpu

using namespace yoke;
using namespace yoke::starpu;

int starpu_sched_get_min_priority() {
    return INT_MIN;
}

int starpu_sched_get_max_priority() {
    return INT_MAX;
}

void starpu_do_schedule() {
    if (CustomPolicy* policy = custom_policy) or_abort([&] { policy->schedule(); });
}

void starpu_sched_ctx_set_policy_data(unsigned /*sched_ctx_id*/, void* data) {
    the_policy().data = data;
}

void* starpu_sched_ctx_get_policy_data(unsigned /*sched_ctx_id*/) {
    return the_policy().data;
}

starpu_worker_collection* starpu_sched_ctx_get_worker_collection(unsigned /*sched_ctx_id*/) {
    return &the_policy().workers;
}

int starpu_worker_can_execute_task(unsigned workerid, starpu_task* task, unsigned nimpl) {
    return or_abort([&] { return task->cl && may_run(*task, session().worker(workerid), nimpl); });
}

int starpu_push_local_task(int workerid, starpu_task* task, int prio) {
    return status_of([&] { the_policy().give(session().worker(workerid).info.id, task, prio != 0); });
}

int starpu_wake_worker_relax_light(int workerid) {
    or_abort([&] { the_policy().wake(session().worker(workerid).info.id); });
    return 0;
}
