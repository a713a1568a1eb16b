#include "data/replicas.hpp"

namespace yoke::detail {

bool is_alias(const Replica& replica) {
    return !replica.parts.empty() && replica.pooled_bytes == 0 && replica.node != replica.residency->data->home;
}

bool uses_alias(const Operation& kernel) {
    return std::ranges::any_of(kernel.uses, [](Operation::Use use) { return use.replica && is_alias(*use.replica); });
}

void Residency::add_reader(Operation& operation) {
    if (readers.size() == readers.capacity()) {
        std::erase_if(readers, [](OperationRef reader) { return !reader.get(); });
        readers.reserve(2 * readers.size());
    }
    readers.push_back(OperationRef::to(operation));
}

Replicas::Replicas(std::span<const DeviceSpec> devices, OperationGraph& operations, FailureLog& failures)
    : operations_{&operations}, failures_{&failures}, nodes_(devices.begin(), devices.end()) {}

Residency& Replicas::track(DataState& data) {
    if (Residency* known = data.residency.load(std::memory_order_relaxed)) return *known; // only changed under the lock
    if (free_records_.empty()) {
        Residency& record = records_.emplace_back();
        for (NodeId node = 0; node <= nodes_.size(); ++node) record.replicas.push_back({&record, node});
        free_records_.push_back(&record);
    }
    Residency& record = *free_records_.back();
    free_records_.pop_back();
    record.data = &data;
    record.may_be_blank = false;
    record.set_valid(only(host_node));
    record.replicas[host_node].version = ++record.version;
    data.residency.store(&record, std::memory_order_release); // policies read it without the lock
    return record;
}

void Replicas::use(Operation& operation, Residency& residency, std::optional<NodeId> node) {
    Replica* replica = node && *node != host_node ? &residency.replicas[*node] : nullptr;
    if (replica) memory_of(*replica).pin(*replica);
    ++residency.uses;
    operation.uses.push_back({&residency, replica, residency.version});
}

void Replicas::end_uses(Operation& operation) {
    for (const Operation::Use use : operation.uses) {
        if (use.replica) memory_of(*use.replica).unpin(*use.replica);
        --use.residency->uses;
        tidy(*use.residency);
    }
    operation.uses.clear();
}

/// Frees the invalid replicas that nothing uses, and the record itself once only the host's copy is left.
void Replicas::tidy(Residency& residency) {
    if (residency.uses == 0 && (residency.valid_nodes() & lost_) != 0) forget_lost_replicas(residency);
    for (Replica& replica : std::span{residency.replicas}.subspan(1)) {
        if (replica.pins == 0 && !replica.parts.empty() && !residency.is_valid(replica.node)) {
            memory_of(replica).free(replica);
            if (watcher_) watcher_(replica.node, memory_of(replica).used(), nullptr);
        }
    }
    if (residency.uses > 0 || residency.valid_nodes() != only(host_node)) return;
    residency.readers.clear();
    // It releases the host's copy to tasks that then take no lock.
    std::exchange(residency.data, nullptr)->residency.store(nullptr, std::memory_order_release);
    free_records_.push_back(&residency);
}

Residence Replicas::locate(const DataState& data, NodeId node) const {
    std::optional<Residence> common;
    for (std::size_t index = 0; index < data.layout->part_count(); ++index) {
        const Region region = Region::of(data.host, index);
        if (region.part.bytes() == 0) continue;
        const Residence residence = nodes_[node - 1].device->locate(region.address, region.part.extent());
        if (common && residence != common) return Residence::unknown;
        common = residence;
    }
    return common.value_or(Residence::unknown);
}

Binding Replicas::binding(const Residency& residency, NodeId node) {
    const Replica& replica = residency.replicas[node];
    if (replica.parts.empty()) return residency.data->host;
    return {residency.data->host.layout, replica.parts.data(), replica.pooled_bytes > 0};
}

void Replicas::prefetch(DataState& data, NodeId node) {
    const DeviceMemory& memory = nodes_[node - 1].memory;
    if (memory.is_short_of(data.footprint_with(memory.granule()))) return;
    Residency& residency = track(data);
    Operation& holder = operations_->create(Operation::Type::arrival, host_node, 0);
    use(holder, residency, node);
    // Behind the copies that admitted tasks wait for.
    if (attach(residency.replicas[node])) make_valid(residency, node, -1);
    end_uses(holder);
    operations_->retire(holder);
}

std::optional<NodeId> Replicas::peer_source(const Residency& residency, NodeId target) const {
    if (is_alias(residency.replicas[target])) return std::nullopt;
    for (const Replica& source : std::span{residency.replicas}.subspan(1)) {
        if (residency.is_valid(source.node) && !is_alias(source) &&
            nodes_[target - 1].device->copies_from(*nodes_[source.node - 1].device)) {
            return source.node;
        }
    }
    return std::nullopt;
}

/// Of the devices that have the data, the one with the least still to send.
NodeId Replicas::download_source(const Residency& residency) const {
    NodeId best = host_node;
    for (NodeId node = 1; node <= nodes_.size(); ++node) {
        if (residency.is_valid(node) &&
            (best == host_node || nodes_[node - 1].outgoing_bytes < nodes_[best - 1].outgoing_bytes))
            best = node;
    }
    return best;
}

OperationRef Replicas::make_valid(Residency& residency, NodeId node, std::int64_t priority) {
    if (residency.is_valid(node)) return residency.replicas[node].filling;
    if (node == host_node) {
        plan_copy(residency, download_source(residency), node, priority);
    } else if (const auto peer = peer_source(residency, node)) {
        plan_copy(residency, *peer, node, priority);
    } else {
        make_valid(residency, host_node, priority);
        plan_copy(residency, host_node, node, priority);
    }
    return residency.replicas[node].filling;
}

Operation& Replicas::create_copy(Residency& residency, NodeId from, NodeId to, std::int64_t priority) {
    const DataState& data = *residency.data;
    Operation& copy = operations_->create(Operation::Type::copy, to == host_node ? from : to, priority);
    use(copy, residency, to);
    use(copy, residency, from);
    if (from != host_node) attach(residency.replicas[from]); // borrowed device memory is valid before its first use
    route(copy, from, to);
    copy.is_void = false;
    copy.bytes = data.exact_bytes();
    if (to == host_node) nodes_[from - 1].outgoing_bytes += copy.bytes;
    return copy;
}

void Replicas::route(Operation& copy, NodeId from, NodeId to) const {
    const Residency& residency = *copy.uses.front().residency;
    copy.bindings = {binding(residency, to), binding(residency, from)};
    copy.direction = from == host_node ? Direction::upload : to == host_node ? Direction::download : Direction::peer;
    copy.paged = residency.data->is_paged();
    copy.staged = copy.direction != Direction::peer && !is_alias(residency.replicas[copy.device]) &&
                  (copy.paged || locate(*residency.data, copy.device) != Residence::pinned);
}

void Replicas::plan_copy(Residency& residency, NodeId from, NodeId to, std::int64_t priority) {
    Operation& copy = create_copy(residency, from, to, priority);
    copy.is_void = residency.may_be_blank && !residency.writer.get();
    OperationGraph::connect(residency.writer, copy, false);
    OperationGraph::connect(residency.replicas[from].filling, copy, true);
    residency.add_reader(copy);
    residency.replicas[to].filling = OperationRef::to(copy);
    residency.set_valid(residency.valid_nodes() | only(to));
    operations_->seal(copy);
}

void Replicas::make_exclusive(Residency& residency, NodeId node) {
    ++residency.version;
    residency.may_be_blank = false;
    residency.set_valid(only(node));
    for (Replica& replica : residency.replicas) replica.filling = {};
    tidy(residency);
}

void Replicas::take_as_written(Residency& residency, NodeId node) {
    residency.replicas[node].version = residency.version + 1;
    make_exclusive(residency, node);
}

void Replicas::copied(Operation& copy) {
    if (copy.direction == Direction::download) nodes_[copy.device - 1].outgoing_bytes -= copy.bytes;
    if (!copy.failure) {
        if (copy.is_void) return;
        const auto node_of = [](Operation::Use use) { return use.replica ? use.replica->node : host_node; };
        const Operation::Use target = copy.uses.front();
        target.residency->replicas[node_of(target)].version = target.version;
        ++(copy.direction == Direction::upload     ? counts_.uploads
           : copy.direction == Direction::download ? counts_.downloads
                                                   : counts_.peer_copies);
        counts_.transferred_bytes += copy.bytes;
        Statistics::Traffic& traffic = counts_.traffic[{node_of(copy.uses.back()), node_of(copy.uses.front())}];
        ++traffic.copies;
        traffic.bytes += copy.bytes;
        return;
    }
    Residency& residency = *copy.uses.front().residency;
    for (const Replica& replica : residency.replicas) {
        if (replica.filling.get() == &copy) residency.set_valid(residency.valid_nodes() & ~only(replica.node));
    }
    if (const Replica* source = copy.uses.back().replica; source && source->cleaning) {
        // If nothing waited for it, a task that needs the room later has it tried again.
        if (Node& node = nodes_[source->node - 1]; node.is_room_awaited) node.cleaning_failure = copy.failure;
    }
}

FailurePointer Replicas::take_cleaning_failure(NodeId node) {
    nodes_[node - 1].is_room_awaited = false;
    return std::exchange(nodes_[node - 1].cleaning_failure, {});
}

void Replicas::add_to(Statistics& statistics) const {
    for (const Node& node : nodes_) statistics.allocated_bytes.push_back(node.memory.used());
    statistics.uploads = counts_.uploads;
    statistics.downloads = counts_.downloads;
    statistics.peer_copies = counts_.peer_copies;
    statistics.transferred_bytes = counts_.transferred_bytes;
    statistics.traffic = counts_.traffic;
    statistics.evictions = counts_.evictions;
}

void Replicas::abandon_all() {
    for (Residency& record : records_) {
        if (record.data) record.data->residency = nullptr;
    }
}

} // namespace yoke::detail
