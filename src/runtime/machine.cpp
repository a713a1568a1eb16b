#include "runtime/machine.hpp"

#include "runtime/engine.hpp"

#include <fmt/format.h>

#include <bit>
#include <set>

namespace yoke {

std::string_view Task::name() const {
    return task_->codelet_name();
}

int Task::priority() const {
    return task_->priority;
}

bool Task::is_restricted() const {
    return task_->rare && (task_->rare->worker || !task_->rare->allowed.empty());
}

float& Task::note() const {
    return task_->note;
}

namespace detail {
namespace {

/// One bit for each implementation that the worker has and the task's options allow.
std::uint32_t implementations(const Task& task, const WorkerInfo& worker) {
    if (const RareOptions* rare = task.rare.get()) {
        if (rare->worker.value_or(worker.id) != worker.id || rare->kind.value_or(worker.kind) != worker.kind) return 0;
        if (!rare->allowed.empty()) return rare->allowed[worker.id];
    }
    if (task.has(Trait::copies)) return 1;
    std::uint32_t mask = 0;
    for (std::size_t index = 0; index < task.type->entries.size(); ++index) {
        if (task.type->entries[index].kind == worker.runs) mask |= 1U << index;
    }
    return mask;
}

bool gets_own_copy(Operand operand) {
    return operand.mode() == Mode::reduce || operand.mode() == Mode::scratch;
}

/// What the operand takes of the memory that Yoke manages for the worker.
std::size_t bytes_on(Operand operand, const WorkerInfo& worker) {
    const DataState& data = *operand.data();
    if (gets_own_copy(operand)) return data.footprint;
    return (worker.is_device() ? data.home != worker.node : data.is_paged()) ? data.footprint : 0;
}

std::size_t distinct_bytes_on(Task& task, const WorkerInfo& worker) {
    std::set<const DataState*> seen;
    std::size_t bytes = 0;
    for (const Operand operand : task.operands()) {
        if (gets_own_copy(operand) || seen.insert(operand.data()).second) bytes += bytes_on(operand, worker);
    }
    return bytes;
}

std::string describe(std::span<const WorkerInfo> workers) {
    std::map<std::string_view, std::size_t> counts;
    for (const WorkerInfo& worker : workers) ++counts[worker.kind.name()];
    std::vector<std::string> kinds;
    kinds.reserve(counts.size());
    for (const auto& [kind, count] : counts) kinds.push_back(fmt::format("{} {}", count, kind));
    return fmt::to_string(fmt::join(kinds, ", "));
}

double link_seconds(const Rates& rates, std::size_t bytes) {
    return rates.transfer_seconds + (rates.link_bytes > 0 ? static_cast<double>(bytes) / rates.link_bytes : 0);
}

} // namespace

MachineView::MachineView(Engine& engine) : engine_{&engine}, costs_{engine.hardware.workers} {}

std::span<const WorkerInfo> MachineView::workers() const {
    return engine_->hardware.workers;
}

std::size_t MachineView::capacity(const WorkerInfo& worker) const {
    return worker.is_device() ? worker.memory : engine_->config.host_memory.value_or(SIZE_MAX);
}

bool MachineView::fits(Task& task, const WorkerInfo& worker) const {
    const std::size_t room = capacity(worker);
    if (room == SIZE_MAX) return true;
    std::size_t upper_bound = 0;
    for (const Operand operand : task.operands()) upper_bound += operand.data()->footprint;
    return upper_bound <= room || distinct_bytes_on(task, worker) <= room;
}

bool MachineView::can_run(yoke::Task task, WorkerId worker) const {
    const WorkerInfo& info = engine_->worker(worker);
    return implementations(*task.get(), info) != 0 && fits(*task.get(), info);
}

void MachineView::check_runnable(Task& task) const {
    const WorkerInfo* roomiest = nullptr;
    // From the back, because a task that no CPU can run would otherwise ask each of them.
    const std::span<const WorkerInfo> all = workers();
    for (auto worker = all.rbegin(); worker != all.rend(); ++worker) {
        if (implementations(task, *worker) == 0) continue;
        if (fits(task, *worker)) return;
        if (!roomiest || capacity(*worker) >= capacity(*roomiest)) roomiest = &*worker;
    }
    if (roomiest) {
        throw CapacityError{fmt::format("'{}' needs {} bytes, but the roomiest worker that can run it, {}, has {}",
                                        task.codelet_name(), distinct_bytes_on(task, *roomiest), roomiest->name,
                                        capacity(*roomiest))};
    }
    std::set<std::string_view> kinds;
    for (const Entry& entry : task.type->entries) kinds.insert(entry.kind.name());
    const RareOptions* rare = task.rare.get();
    const bool restricted = rare && (rare->worker || rare->kind || !rare->allowed.empty());
    throw NoWorkerError{fmt::format("no worker can run '{}': it is implemented for {}{}, and the workers are {}",
                                    task.codelet_name(), fmt::join(kinds, ", "),
                                    restricted ? ", its options restrict it" : "", describe(all))};
}

void MachineView::apply_predicate(Task& task) const {
    std::vector<std::uint32_t> allowed;
    for (const WorkerInfo& worker : workers()) {
        std::uint32_t mask = implementations(task, worker);
        for (std::size_t index = 0; index < task.type->entries.size(); ++index) {
            if ((mask >> index & 1U) != 0 && !task.rare->can_execute(worker, index)) mask &= ~(1U << index);
        }
        allowed.push_back(mask);
    }
    task.rare->allowed = std::move(allowed);
}

CostRecord& MachineView::cost_record(Task& task) const {
    if (task.has(Trait::costed)) return *task.cost;
    std::size_t bytes = 0;
    for (const Operand operand : task.operands()) bytes += operand.data()->footprint;
    const Footprint footprint{task.type, task.name, task.type->entries.size(), task.flops, static_cast<float>(bytes)};

    auto& recent = engine_->threads.current().recent_costs;
    CostRecord*& cached = recent[(reinterpret_cast<std::uintptr_t>(task.type) / sizeof(TaskType)) % recent.size()];
    if (!cached || cached->footprint != footprint) cached = &costs_.find(footprint);
    task.set(Trait::costed);
    return *(task.cost = cached);
}

MachineView::Plan MachineView::plan(Task& task, WorkerId worker) const {
    const std::uint32_t mask = implementations(task, engine_->worker(worker));
    if (mask == 0) {
        throw NoWorkerError{fmt::format("the scheduling policy gave '{}' to {}, which cannot run it",
                                        task.codelet_name(), engine_->worker(worker).name)};
    }
    CostRecord& record = cost_record(task);
    const unsigned chosen = costs_.choose(record, worker, mask);
    return {chosen, &costs_.timing(record, worker, chosen), costs_.predict(record, worker, chosen)};
}

double MachineView::run_time(yoke::Task task, WorkerId worker) const {
    return plan(*task.get(), worker).seconds;
}

bool MachineView::is_measured(yoke::Task task, WorkerId worker) const {
    return plan(*task.get(), worker).timing->is_measured();
}

double MachineView::transfer_time(yoke::Task task, WorkerId worker) const {
    const WorkerInfo& target = engine_->worker(worker);
    double seconds = 0;
    for (const Operand operand : task.get()->operands()) {
        const DataState& data = *operand.data();
        const NodeSet valid = Coherence::valid_nodes(data);
        if (!operand.reads() || data.footprint == 0 || valid == 0 || (valid & only(target.node)) != 0) continue;
        if (target.is_device()) seconds += link_seconds(target.rates, data.footprint);
        if (const auto source = static_cast<NodeId>(std::countr_zero(valid)); source != host_node) {
            seconds += link_seconds(engine_->worker(engine_->hardware.worker_at(source)).rates, data.footprint);
        }
    }
    return seconds;
}

void MachineView::wake_cpu() {
    engine_->cpus.wake_one();
}

} // namespace detail
} // namespace yoke
