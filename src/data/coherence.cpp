#include "data/coherence.hpp"

#include <fmt/format.h>

#include <ranges>

namespace yoke::detail {
namespace {

/// The priority of a device's copies. The order in which it admits tasks is already the policy's choice.
constexpr std::int64_t in_turn = 0;

/// A scratch operand that never got its copy still names the original, which it must leave alone.
bool touches(Operand operand) {
    return operand.mode() != Mode::scratch || operand.data()->transient;
}

/// Keeps memory that no task wrote from being copied out of a failed kernel's replica.
void void_blank_copies(const Operation& kernel, Operation::Use use) {
    Residency& residency = *use.residency;
    // Unlike a body, a copy task that is in its stream goes ahead even if its source's writer fails.
    if (use.writes && kernel.task->has(Trait::copies)) residency.may_be_blank = true;
    if (!residency.may_be_blank) return;
    for (const Operation::Edge edge : kernel.successors) {
        Operation& next = *edge.to;
        if (next.type == Operation::Type::copy && next.uses.front().residency == &residency) next.is_void = true;
    }
}

bool overwrites(Operand operand) {
    return operand.mode() != Mode::read && touches(operand);
}

/// It acquires, as a host task that finds null takes no lock, and has to see what the last download brought.
Residency* residency_of(Operand operand) {
    return operand.data()->residency.load(std::memory_order_acquire);
}

void follow_all_uses(const Residency& residency, Operation& operation) {
    OperationGraph::connect(residency.writer, operation, false);
    for (const OperationRef reader : residency.readers) OperationGraph::connect(reader, operation, false);
}

FailurePointer no_room(Task& task, std::string_view worker, std::size_t capacity) {
    const auto message = fmt::format("'{}' needs {} bytes on {}, which has a capacity of {} but cannot allocate them",
                                     task.codelet_name(), task_bytes(task), worker, capacity);
    return make_failure(std::make_exception_ptr(CapacityError{message}), task.codelet_name(), worker);
}

} // namespace

Coherence::Coherence(std::span<const DeviceSpec> devices, FailureLog& failures, std::function<void(NodeId)> wake)
    : wake_{std::move(wake)}, agendas_(devices.size() + 1),
      operations_{[this](Operation& operation) { on_ready(operation); }}, replicas_{devices, operations_, failures} {}

void Coherence::on_ready(Operation& operation) {
    if (operation.type == Operation::Type::copy && !replicas_.may_start(operation)) return;
    Agenda& agenda = agendas_[operation.device];
    agenda.ready.push_back(&operation);
    if (operation.device == host_node || agenda.ready.size() > 1) return;
    agenda.has_ready.store(true, std::memory_order_relaxed); // a hint: the lock publishes the list
    wake_(operation.device);
}

void Coherence::start_at_home(DataState& data) {
    const std::scoped_lock lock{mutex_};
    replicas_.take_as_written(replicas_.track(data), data.home);
}

Operation* Coherence::admit(Task& task, NodeId node, std::string_view worker) {
    const std::scoped_lock lock{mutex_};
    Operation& kernel = operations_.create(Operation::Type::kernel, node, task.rank());
    kernel.task = &task;
    FailurePointer failure = task.rare ? task.rare->failure : nullptr;
    bool moves_data = !failure;
    if (moves_data) {
        use_operands(kernel, true);
        const Replicas::Room room = replicas_.reserve(kernel);
        const FailurePointer cleaning_failure = replicas_.take_cleaning_failure(node);
        moves_data = room == Replicas::Room::reserved;
        if (!moves_data && task.role != Role::fetch) {
            if ((room == Replicas::Room::later && !cleaning_failure) || check_loss(node, nullptr)) {
                replicas_.await_room(node);
                operations_.retire(kernel);
                return nullptr;
            }
            failure = cleaning_failure ? cleaning_failure : no_room(task, worker, replicas_.memory(node).capacity());
        }
    }
    if (!moves_data) use_operands(kernel, false);
    if (failure) OperationGraph::fail(kernel, failure);
    kernel.is_tentative = moves_data && task.rare && task.rare->may_retry() && !uses_alias(kernel);
    order_kernel(kernel, moves_data);
    operations_.seal(kernel);
    replicas_.clean_ahead(node);
    return &kernel;
}

void Coherence::use_operands(Operation& kernel, bool with_memory) {
    for (const Operand operand : kernel.task->operands()) {
        if (!touches(operand)) continue;
        DataState& data = *operand.data();
        replicas_.use(kernel, replicas_.track(data),
                      with_memory && data.footprint > 0 ? std::optional{kernel.device} : std::nullopt);
    }
}

/// Reads come first, so that a handle that the task both reads and writes is fetched before it is claimed.
void Coherence::order_kernel(Operation& kernel, bool moves_data) {
    const std::span<const Operand> operands = kernel.task->operands();
    for (const Operand operand : operands) {
        if (!operand.reads()) continue;
        DataState& data = *operand.data();
        Residency& residency = *residency_of(operand);
        if (residency.writer.get()) {
            OperationGraph::connect(residency.writer, kernel, true);
        } else if (data.poison.is_set()) {
            OperationGraph::fail(kernel, data.poison.get());
        }
        if (moves_data && data.footprint > 0) {
            OperationGraph::connect(replicas_.make_valid(residency, kernel.device, in_turn), kernel, true);
            if (kernel.is_tentative && updates(*kernel.task, operand))
                OperationGraph::connect(replicas_.make_valid(residency, host_node, in_turn), kernel, true);
        }
        if (operand.mode() == Mode::read) residency.add_reader(kernel);
    }
    for (const Operand operand : operands) {
        if (!overwrites(operand)) continue;
        Residency& residency = *residency_of(operand);
        if (residency.writer.get() == &kernel) continue; // the handle appears twice
        follow_all_uses(residency, kernel);
        residency.readers.clear();
        residency.writer = OperationRef::to(kernel);
        if (moves_data && operand.data()->footprint > 0) order_write(kernel, residency);
    }
    if (!moves_data) return;
    for (const Operand operand : operands) {
        Residency& residency = *residency_of(operand);
        residency.replicas[kernel.device].unwanted = false;
        kernel.bindings.push_back(Replicas::binding(residency, kernel.device));
    }
}

void Coherence::order_write(Operation& kernel, Residency& residency) {
    const bool may_be_blank = residency.may_be_blank || !residency.is_valid(kernel.device);
    replicas_.make_exclusive(residency, kernel.device);
    residency.may_be_blank = may_be_blank;
    std::ranges::find(kernel.uses, &residency, &Operation::Use::residency)->writes = true;
    if (!kernel.is_tentative) write_back_if_wanted(kernel, residency);
}

void Coherence::write_back_if_wanted(const Operation& kernel, Residency& residency) {
    const DataState& data = *residency.data;
    if (data.write_through || (kernel.task->has(Trait::writes_back) && !data.transient))
        replicas_.make_valid(residency, host_node, in_turn);
}

bool Coherence::bring_to_host(Task& task) {
    // Reduce and scratch operands become copies of the worker's own, which never leave the host.
    auto operands =
        task.operands() | std::views::filter([](Operand operand) {
            return operand.mode() != Mode::reduce && operand.mode() != Mode::scratch && residency_of(operand);
        });
    if (std::ranges::none_of(task.operands(), residency_of)) return true;

    const std::scoped_lock lock{mutex_};
    const bool fetches = !task.has(Trait::in_place) && !(task.rare && task.rare->failure);
    Operation& arrival = operations_.create(Operation::Type::arrival, host_node, task.priority);
    arrival.task = &task;
    for (const Operand operand : operands) {
        Residency* residency = residency_of(operand);

        // A failed writer leaves poison, which the task then finds; only a failed copy has to be passed on.
        OperationGraph::connect(residency->writer, arrival, false);
        if (overwrites(operand)) follow_all_uses(*residency, arrival);
        if (fetches && operand.reads()) {
            OperationGraph::connect(replicas_.make_valid(*residency, host_node, task.priority), arrival, true);
        } else if (task.has(Trait::in_place) && operand.data()->home != host_node) {
            OperationGraph::connect(residency->replicas[operand.data()->home].filling, arrival, true);
        }
    }
    if (!OperationGraph::follows_nothing(arrival)) {
        operations_.seal(arrival);
        return false;
    }
    operations_.retire(arrival);
    // Only now, with nothing left to go wrong, are the devices' copies given up.
    for (const Operand operand : operands) {
        if (overwrites(operand)) replicas_.take_as_written(*residency_of(operand), host_node);
    }
    return true;
}

void Coherence::take_ready(NodeId node, std::vector<Operation*>& ready) {
    const std::scoped_lock lock{mutex_};
    take_ready_locked(node, ready);
}

void Coherence::take_ready_locked(NodeId node, std::vector<Operation*>& ready) {
    Agenda& agenda = agendas_[node];
    ready.insert(ready.end(), agenda.ready.begin(), agenda.ready.end());
    agenda.ready.clear();
    agenda.has_ready.store(false, std::memory_order_relaxed); // the lock orders it
}

void Coherence::issued(Operation& kernel, std::size_t stream, std::uint64_t position, std::vector<Operation*>& ready) {
    const std::scoped_lock lock{mutex_};
    operations_.issued(kernel, stream, position);
    take_ready_locked(kernel.device, ready);
}

void Coherence::fail(Operation& operation, const FailurePointer& failure) {
    const std::scoped_lock lock{mutex_};
    OperationGraph::fail(operation, failure);
}

FailurePointer Coherence::failure_of(const Operation& operation) const {
    if (!operation.failed) return nullptr;
    const std::scoped_lock lock{mutex_};
    return operation.failure;
}

void Coherence::retire(Operation& operation, std::vector<Arrival>& arrivals) {
    const std::scoped_lock lock{mutex_};
    if (operation.type == Operation::Type::copy) {
        if (is_stranded(operation) && !salvage(operation)) return;
        replicas_.copied(operation);
    }
    for (const Operation::Use use : operation.uses) {
        if (use.writes && !operation.failure) {
            use.residency->replicas[operation.is_rescued ? host_node : operation.device].version = use.version + 1;
            if (operation.is_tentative) write_back_if_wanted(operation, *use.residency);
        }
        if (operation.failure && operation.type == Operation::Type::kernel) void_blank_copies(operation, use);
        // A later writer either inherits the failure or clears it, so only the last one speaks for the data.
        DataState& data = *use.residency->data;
        if (use.residency->writer.get() != &operation || data.transient) continue;
        data.poison.set(operation.failure);
        if (!operation.failure) use.residency->may_be_blank = false;
    }
    replicas_.end_uses(operation);
    operations_.retire(operation);
    for (Operation* arrival : agendas_[host_node].ready) {
        arrivals.push_back({arrival->task, arrival->failure});
        operations_.retire(*arrival);
    }
    agendas_[host_node].ready.clear();
}

void Coherence::withdraw(Operation& kernel) {
    const std::scoped_lock lock{mutex_};
    for (const Operation::Use use : kernel.uses) {
        // An earlier writer that left the poison for this one to clear is gone.
        if (use.residency->writer.get() == &kernel) use.residency->data->poison.set(nullptr);
        if (use.writes) replicas_.take_as_written(*use.residency, host_node);
    }
    replicas_.end_uses(kernel);
    operations_.retire(kernel);
}

void Coherence::prefetch(Task& task, NodeId node) {
    if (is_lost(node)) return;
    const std::scoped_lock lock{mutex_};
    for (const Operand operand : task.operands()) {
        if (operand.reads() && operand.data()->footprint > 0) replicas_.prefetch(*operand.data(), node);
    }
}

bool Coherence::is_being_written(const DataState& data) const {
    if (!data.residency) return false;
    const std::scoped_lock lock{mutex_};
    const Residency* residency = data.residency;
    return residency && residency->writer.get();
}

bool Coherence::is_at_rest_on_host(const DataState& data) const {
    const std::scoped_lock lock{mutex_};
    const Residency* residency = data.residency;
    return !residency || (residency->uses == 0 && residency->is_valid(host_node));
}

NodeSet Coherence::valid_nodes(const DataState& data) {
    const Residency* residency = data.residency.load(std::memory_order_acquire); // the record may be new
    return residency ? residency->valid_nodes() : only(host_node);
}

void Coherence::add_to(Statistics& statistics) const {
    const std::scoped_lock lock{mutex_};
    replicas_.add_to(statistics);
}

void Coherence::abandon_all() {
    const std::scoped_lock lock{mutex_};
    replicas_.abandon_all();
}

} // namespace yoke::detail
