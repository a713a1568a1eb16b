// What becomes of data, and of the copies already planned, when a device is lost.
//
// No plan is unmade. Each operation that involves the device keeps its place in the order, which guarantees that the
// version it reads has not been overwritten anywhere, and is carried out through the host's memory instead.

#include "data/coherence.hpp"

#include <fmt/format.h>

#include <bit>
#include <limits>

namespace yoke::detail {

void Replicas::lose(NodeId node, FailurePointer loss) {
    nodes_[node - 1].loss = std::move(loss);
    lost_ |= only(node);
    for (Residency& record : records_) {
        if (record.data) tidy(record);
    }
}

/// No operation on the data is outstanding, so whatever could be saved has been.
void Replicas::forget_lost_replicas(Residency& residency) {
    const NodeSet valid = residency.valid_nodes();
    if ((valid & ~lost_) != 0) return residency.set_valid(valid & ~lost_);
    residency.set_valid(only(host_node));
    DataState& data = *residency.data;
    if (residency.replicas[host_node].version == residency.version || data.transient || data.poison.is_set()) return;
    const FailurePointer& cause = loss(static_cast<NodeId>(std::countr_zero(valid)));
    data.poison.set(cause);
    if (data.borrowed) failures_->report(cause, 0); // the program may read that memory without asking
}

/// One that is still blocked does not count, as it may be waiting for whoever asks.
OperationRef Replicas::download_under_way(const Operation::Use& of) {
    return operations_->find([&](const Operation& other) {
        if (other.type != Operation::Type::copy || other.direction != Direction::download) return false;
        const Operation::Use& source = other.uses.back();
        return other.blockers == 0 && !other.failure && !other.is_void && &source != &of &&
               source.residency == of.residency && source.version == of.version;
    });
}

/// Salvage brings versions to the host ahead of the plan. Copying one there again would spoil it if the copy failed.
bool Replicas::may_start(Operation& copy) {
    if (lost_ == 0 || copy.direction != Direction::download) return true;
    const Operation::Use& source = copy.uses.back();
    if (source.residency->replicas[host_node].version == source.version) copy.is_void = true;
    const OperationRef rival = copy.is_void ? OperationRef{} : download_under_way(source);
    if (!rival.get()) return true;
    OperationGraph::unseal(copy);
    OperationGraph::connect(rival, copy, false);
    operations_->seal(copy);
    return false;
}

std::optional<OperationRef> Replicas::salvage(Operation::Use use) {
    Residency& residency = *use.residency;
    if (residency.replicas[host_node].version == use.version) return OperationRef{};
    const auto is_source = [&](const Replica& replica) {
        return replica.residency == &residency && replica.version == use.version && (lost_ & only(replica.node)) == 0;
    };
    const auto source = std::ranges::find_if(residency.replicas, is_source);
    if (source == residency.replicas.end()) return std::nullopt;

    if (const OperationRef under_way = download_under_way(use); under_way.get()) return under_way;
    constexpr std::int64_t at_once = std::numeric_limits<std::int64_t>::max();
    // A writer that failed before it got memory leaves the version as it is, but waits for the caller.
    if (use.version == residency.version && !residency.is_valid(host_node) && !residency.writer.get()) {
        plan_copy(residency, source->node, host_node, at_once);
        return residency.replicas[host_node].filling;
    }
    // The plan has moved on from this version, and must not learn of the copy.
    Operation& download = create_copy(residency, source->node, host_node, at_once);
    for (Operation::Use& end : download.uses) end.version = use.version;
    operations_->seal(download);
    return OperationRef::to(download);
}

void Replicas::reroute(Operation& copy) {
    Replica& source = *std::exchange(copy.uses.back().replica, nullptr);
    memory_of(source).unpin(source);
    route(copy, host_node, copy.device);
}

/// The caller holds the lock. `error` is null if an allocation failed.
bool Coherence::check_loss(NodeId node, const std::exception_ptr& error) {
    if (is_lost(node)) return true;
    Device& device = replicas_.device(node);
    if (!device.is_lost()) return false;
    const std::string name = device.describe().name;
    const std::string text =
        fmt::format("{} is lost ({})", name, error ? message_of(error) : "it could not allocate memory");
    fmt::print(stderr, "yoke: {}; the other workers take over what they can\n", text);
    replicas_.lose(node, make_failure(std::make_exception_ptr(DeviceLost{text}), "its data", name));
    return true;
}

void Coherence::fault(Operation& operation, const FailurePointer& failure) {
    const std::scoped_lock lock{mutex_};
    const std::exception_ptr& error = failure->info.error;
    const bool is_peer_copy = operation.type == Operation::Type::copy && operation.direction == Direction::peer;
    if (check_loss(operation.device, error) || (is_peer_copy && check_loss(operation.uses.back().replica->node, error)))
        return;
    OperationGraph::fail(operation, failure);
}

FailurePointer Coherence::loss(NodeId node) const {
    const std::scoped_lock lock{mutex_};
    return replicas_.loss(node);
}

std::optional<NodeId> Coherence::lost_end(const Operation& copy) const {
    for (const Operation::Use use : copy.uses) {
        if (use.replica && is_lost(use.replica->node)) return use.replica->node;
    }
    return std::nullopt;
}

/// Returns true if the copy is settled, and false if it will be ready once more.
bool Coherence::salvage(Operation& copy) {
    if (copy.failure || copy.is_void) return true;
    OperationGraph::unseal(copy);
    const std::optional<OperationRef> download = replicas_.salvage(copy.uses.back());
    if (!download) {
        OperationGraph::fail(copy, replicas_.loss(lost_end(copy).value()));
        return true;
    }
    if (!download->get()) {
        copy.is_void = is_lost(copy.device); // the host's copy is all that is needed
        if (copy.is_void) return true;
        replicas_.reroute(copy);
    }
    OperationGraph::connect(*download, copy, true);
    operations_.seal(copy);
    return false;
}

bool Coherence::salvage_inputs(Operation& kernel, Task& waiter) {
    const std::scoped_lock lock{mutex_};
    Operation& arrival = operations_.create(Operation::Type::arrival, host_node, 0);
    arrival.task = &waiter;
    bool is_gone = uses_alias(kernel); // it, or a later kernel, may have written the host's copy
    for (const Operand operand : kernel.task->operands()) {
        if (is_gone || !operand.reads() || operand.data()->footprint == 0) continue;
        const auto download = replicas_.salvage(
            *std::ranges::find(kernel.uses, operand.data()->residency.load(), &Operation::Use::residency));
        is_gone = !download;
        if (download) OperationGraph::connect(*download, arrival, true);
    }
    if (is_gone) OperationGraph::fail(arrival, replicas_.loss(kernel.device));
    if (!OperationGraph::follows_nothing(arrival)) {
        operations_.seal(arrival);
        return false;
    }
    if (arrival.failure) waiter.rare_options().failure = arrival.failure;
    operations_.retire(arrival);
    return true;
}

bool Coherence::is_at_standstill() {
    const auto can_go_on = [this](const Operation& operation) {
        return operation.blockers == 0 && (operation.type == Operation::Type::copy ||
                                           (operation.type == Operation::Type::kernel && !is_lost(operation.device)));
    };
    const std::scoped_lock lock{mutex_};
    return !operations_.find(can_go_on).get();
}

} // namespace yoke::detail
