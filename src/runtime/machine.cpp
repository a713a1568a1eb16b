#include "runtime/machine.hpp"

#include "runtime/engine.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <set>

namespace yoke::detail {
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
        const Entry& entry = task.type->entries[index];
        if (entry.kind == worker.runs && (!entry.suits || entry.suits(worker))) mask |= 1U << index;
    }
    return mask;
}

bool gets_own_copy(Operand operand) {
    return operand.mode() == Mode::reduce || operand.mode() == Mode::scratch;
}

/// What the operand takes of the memory that Yoke manages for the worker.
std::size_t bytes_on(Operand operand, const WorkerInfo& worker) {
    const DataState& data = *operand.data();
    const bool takes_room = gets_own_copy(operand) || (worker.is_device() ? data.home != worker.node : data.is_paged());
    return takes_room ? data.footprint_with(worker.granule) : 0;
}

std::size_t distinct_bytes_on(Task& task, const WorkerInfo& worker) {
    std::set<const DataState*> seen;
    std::size_t bytes = 0;
    for (const Operand operand : task.operands()) {
        if (gets_own_copy(operand) || seen.insert(operand.data()).second) bytes += bytes_on(operand, worker);
    }
    return bytes;
}

std::size_t largest_on(Task& task, const WorkerInfo& worker) {
    std::size_t bytes = 0;
    for (const Operand operand : task.operands()) bytes = std::max(bytes, bytes_on(operand, worker));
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

} // namespace

MachineView::MachineView(Engine& engine)
    : engine_{&engine}, cpus_take_any_size_{engine.hardware.cpus > 0 && !engine.config.host_memory} {}

double MachineView::now() const {
    const VirtualTime* virtual_time = engine_->hardware.virtual_time;
    return virtual_time ? virtual_time->now() : std::chrono::duration<double>{Clock::now() - started_}.count();
}

const WorkerInfo& MachineView::info_of(WorkerId worker) const {
    if (worker >= workers().size()) throw UsageError{fmt::format("there is no worker {}", worker)};
    return workers()[worker];
}

std::span<const WorkerInfo> MachineView::workers() const {
    return engine_->hardware.workers;
}

std::size_t MachineView::capacity(const WorkerInfo& worker) const {
    return worker.is_device() ? worker.memory : engine_->config.host_memory.value_or(SIZE_MAX);
}

bool MachineView::fits(Task& task, const WorkerInfo& worker) const {
    const std::size_t room = capacity(worker);
    if (room == SIZE_MAX) return true;
    return (worker.granule == 1 && task_bytes(task) <= std::min(room, worker.largest_allocation)) ||
           (distinct_bytes_on(task, worker) <= room && largest_on(task, worker) <= worker.largest_allocation);
}

bool MachineView::is_suited(Task& task, WorkerId worker) const {
    const WorkerInfo& info = info_of(worker);
    return implementations(task, info) != 0 && fits(task, info);
}

bool MachineView::can_run(yoke::Task task, WorkerId worker) const {
    if (!is_suited(*task.get(), worker)) return false;
    const NodeId node = workers()[worker].node;
    if (node == host_node || !engine_->coherence->is_lost(node)) return true;
    return std::ranges::none_of(workers(), [&](const WorkerInfo& other) {
        return !engine_->coherence->is_lost(other.node) && is_suited(*task.get(), other.id);
    });
}

bool MachineView::has_lost_devices() const {
    return engine_->has_devices() && engine_->coherence->lost_nodes() != 0;
}

void MachineView::check_runnable(Task& task) const {
    const WorkerInfo* roomiest = nullptr;
    // From the back, because a task that no CPU can run would otherwise ask each of them.
    const std::span<const WorkerInfo> all = workers();
    for (std::size_t index = all.size(); index-- > 0;) {
        const WorkerInfo* worker = &all[index];
        if (implementations(task, *worker) == 0) continue;
        if (fits(task, *worker)) return;
        if (!roomiest || capacity(*worker) >= capacity(*roomiest)) roomiest = worker;
    }
    if (roomiest && distinct_bytes_on(task, *roomiest) <= capacity(*roomiest)) {
        throw CapacityError{fmt::format("'{}' has an operand of {} bytes, but {} allocates at most {} in one piece",
                                        task.codelet_name(), largest_on(task, *roomiest), roomiest->name,
                                        roomiest->largest_allocation)};
    }
    if (roomiest) {
        throw CapacityError{fmt::format("'{}' needs {} bytes, but the roomiest worker that can run it, {}, has {}",
                                        task.codelet_name(), distinct_bytes_on(task, *roomiest), roomiest->name,
                                        capacity(*roomiest))};
    }
    std::set<std::string> kinds;
    for (const Entry& entry : task.type->entries)
        kinds.insert(fmt::format("{}{}", entry.kind.name(), entry.suits ? " (where the device suits it)" : ""));
    const RareOptions* rare = task.rare.get();
    const bool restricted = rare && (rare->worker || rare->kind || !rare->allowed.empty());
    throw NoWorkerError{fmt::format("no worker can run '{}': it is implemented for {}{}, and the workers are {}",
                                    task.codelet_name(), fmt::join(kinds, ", "),
                                    restricted ? ", its options restrict it" : "", describe(all))};
}

void MachineView::consult_options(Task& task) const {
    RareOptions& options = *task.rare;
    std::vector<std::uint32_t> allowed;
    for (const WorkerInfo& worker : options.can_execute ? workers() : std::span<WorkerInfo>{}) {
        std::uint32_t mask = implementations(task, worker);
        for (std::size_t index = 0; index < task.type->entries.size(); ++index) {
            if ((mask >> index & 1U) != 0 && !options.can_execute(worker, index)) mask &= ~(1U << index);
        }
        allowed.push_back(mask);
    }
    options.allowed = std::move(allowed);

    const WorkerInfo* previous = nullptr;
    for (const WorkerInfo& worker : options.duration ? workers() : std::span<WorkerInfo>{}) {
        const bool is_alike = previous && previous->kind == worker.kind && previous->model == worker.model;
        const std::optional<float> seconds =
            is_alike ? options.durations.back() : std::optional<float>{options.duration(worker)};
        if (seconds && (*seconds < 0 || !std::isfinite(*seconds))) {
            throw UsageError{
                fmt::format("the Duration of '{}' on {} is {}", task.codelet_name(), worker.name, *seconds)};
        }
        options.durations.push_back(seconds);
        previous = &worker;
    }
}

CostRecord& MachineView::cost_record(Task& task) const {
    // Policies may ask about one task from several threads, and about tasks that are still being submitted.
    // The trait publishes `cost`, and that the record, as a rival may store it again.
    constexpr auto costed = static_cast<std::uint16_t>(Trait::costed);
    if ((task.traits.load(std::memory_order_acquire) & costed) != 0) return *task.cost.load(std::memory_order_acquire);
    const Footprint footprint{task.name, task.type, task.type->entries.size(), task.flops,
                              static_cast<float>(task_bytes(task))};

    auto& recent = engine_->threads.current().recent_costs;
    // Dynamic tasks share a few types, and differ in name.
    const std::size_t site = reinterpret_cast<std::uintptr_t>(task.type) / sizeof(TaskType) +
                             reinterpret_cast<std::uintptr_t>(task.name) / alignof(std::max_align_t);
    CostRecord*& cached = recent[site % recent.size()];
    if (!cached || cached->footprint != footprint) cached = &engine_->costs.find(footprint);
    task.cost.store(cached, std::memory_order_release);
    task.traits.fetch_or(costed, std::memory_order_release);
    return *cached;
}

MachineView::Plan MachineView::plan(Task& task, WorkerId worker) const {
    const std::uint32_t mask = implementations(task, info_of(worker));
    if (mask == 0) {
        throw NoWorkerError{
            fmt::format("'{}' has no run time on {}, which cannot run it", task.codelet_name(), info_of(worker).name)};
    }
    CostRecord& record = cost_record(task);
    const unsigned chosen = engine_->costs.choose(record, worker, mask);
    const auto given = task.rare && !task.rare->durations.empty() ? task.rare->durations[worker] : std::nullopt;
    return {chosen, &engine_->costs.timing(record, worker, chosen),
            given ? *given : engine_->costs.predict(record, worker, chosen)};
}

double MachineView::run_time(yoke::Task task, WorkerId worker) const {
    return plan(*task.get(), worker).seconds;
}

bool MachineView::is_measured(yoke::Task task, WorkerId worker) const {
    return plan(*task.get(), worker).timing->is_measured();
}

double MachineView::transfer_time(yoke::Task task, WorkerId worker) const {
    const WorkerInfo& target = info_of(worker);
    double seconds = 0;
    for (const Operand operand : task.get()->operands()) {
        const DataState& data = *operand.data();
        const NodeSet valid = Coherence::valid_nodes(data);
        if (!operand.reads() || data.footprint == 0 || valid == 0 || (valid & only(target.node)) != 0) continue;
        const Hardware& hardware = engine_->hardware;
        const auto source = static_cast<NodeId>(std::bit_width(valid) - 1);
        if (source != host_node && target.is_device() &&
            hardware.device(target).copies_from(hardware.device(hardware.workers[hardware.worker_at(source)]))) {
            seconds += engine_->costs.predict_transfer(worker, Direction::peer, data.footprint);
            continue;
        }
        if (target.is_device()) seconds += engine_->costs.predict_transfer(worker, Direction::upload, data.footprint);
        if ((valid & only(host_node)) == 0) {
            seconds += engine_->costs.predict_transfer(hardware.worker_at(source), Direction::download, data.footprint);
        }
    }
    return seconds;
}

bool MachineView::is_resident(yoke::Task task, std::size_t operand, WorkerId worker) const {
    const auto& data = *static_cast<const DataState*>(task.operand(operand).data.id);
    return (Coherence::valid_nodes(data) & only(info_of(worker).node)) != 0;
}

void MachineView::prefetch(yoke::Task task, WorkerId worker) {
    if (!task.get()->with_policy) throw UsageError{"only a task that has been pushed can be prefetched"};
    if (info_of(worker).is_device()) engine_->coherence->prefetch(*task.get(), info_of(worker).node);
}

void MachineView::wake(WorkerId worker) {
    engine_->wake(info_of(worker).id);
}

void MachineView::wake_cpu() {
    engine_->cpus.wake_one();
}

} // namespace yoke::detail
