#include "data/replicas.hpp"

#include <limits>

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

bool Replicas::attach(Replica& replica) {
    if (!replica.parts.empty()) return true;
    const DataState& data = *replica.residency->data;
    if (replica.node == data.home) {
        replica.parts = data.extras->home_parts;
    } else if (data.borrowed && locate(data, replica.node) == Residence::managed) {
        replica.parts.assign(data.host.parts, data.host.parts + data.layout->part_count());
    } else {
        DeviceMemory& memory = memory_of(replica);
        const std::size_t bytes = data.footprint_with(memory.granule());
        while (!memory.allocate(replica, *data.layout, bytes)) {
            if (!evict_one(memory, bytes)) return false;
        }
        if (watcher_) watcher_(replica.node, memory.used(), nullptr);
    }
    return true;
}

Replicas::Room Replicas::reserve(Operation& kernel) {
    const auto attached = [this](Operation::Use use) { return !use.replica || attach(*use.replica); };
    if (std::ranges::all_of(kernel.uses, attached)) return Room::reserved;

    DeviceMemory& memory = nodes_[kernel.device - 1].memory;
    std::vector<DataState*> operands;
    std::unordered_set<const Replica*> distinct;
    std::vector<std::size_t> needed;
    for (const Operation::Use use : kernel.uses) {
        DataState* data = operands.emplace_back(use.residency->data);
        if (use.replica && use.replica->node != data->home && distinct.insert(use.replica).second) {
            needed.push_back(data->footprint_with(memory.granule()));
        }
    }
    end_uses(kernel);
    if (memory.pinned() > 0) return Room::later;

    // Only the kernel's own operands are left, and they fragment the memory. In an empty pool all of them fit.
    while (evict_one(memory, memory.capacity())) {
    }
    if (memory.pinned() > 0) return Room::later;
    if (!memory.regroup(needed)) return Room::never;
    for (DataState* data : operands) {
        use(kernel, track(*data), data->footprint > 0 ? std::optional{kernel.device} : std::nullopt);
    }
    if (std::ranges::all_of(kernel.uses, attached)) return Room::reserved;
    end_uses(kernel);
    return Room::never;
}

/// Whether dropping the replica would lose nothing.
bool Replicas::is_clean(const Replica& replica) const {
    const Residency& residency = *replica.residency;
    const NodeSet others = residency.valid_nodes() & ~only(replica.node) & ~lost_;
    return residency.data->transient || std::ranges::any_of(residency.replicas, [&](const Replica& other) {
               return (others & only(other.node)) != 0 && !other.filling.get();
           });
}

/// Drops the first victim if it is clean. Until it meets such a one, it starts write-backs of up to `wanted` bytes.
bool Replicas::evict_one(DeviceMemory& memory, std::size_t wanted) {
    for (Replica* victim = memory.first_victim(); victim; victim = memory.first_victim()) {
        if (is_clean(*victim)) {
            Residency& residency = *victim->residency;
            if (watcher_) watcher_(victim->node, victim->pooled_bytes, residency.data);
            const NodeSet others = residency.valid_nodes() & ~only(victim->node);
            residency.set_valid(others != 0 ? others : only(host_node));
            tidy(residency);
            ++counts_.evictions;
            return true;
        }
        if (memory.cleaning() >= wanted) break;
        write_back(*victim);
    }
    return false;
}

void Replicas::write_back(Replica& replica) {
    // Something is waiting for the room, or soon will be.
    plan_copy(*replica.residency, replica.node, host_node, std::numeric_limits<std::int64_t>::max());
    memory_of(replica).start_cleaning(replica);
}

void Replicas::clean_ahead(NodeId node) {

    constexpr std::size_t max_victims = 8;
    DeviceMemory& memory = nodes_[node - 1].memory;
    std::size_t available = memory.capacity() - memory.used() + memory.cleaning();
    Replica* victim = memory.first_victim();
    for (std::size_t seen = 0; victim && seen < max_victims && available < memory.reserve(); ++seen) {
        Replica& replica = *std::exchange(victim, victim->newer);
        available += replica.pooled_bytes;
        if (!is_clean(replica)) write_back(replica);
    }
}

void Replicas::demote(Residency& residency) {
    for (Replica& replica : std::span{residency.replicas}.subspan(1)) memory_of(replica).demote(replica);
}

void Replicas::put_first(NodeId node, std::span<Replica* const> replicas, std::span<const Datum> order,
                         std::size_t missing) {
    DeviceMemory& memory = nodes_[node - 1].memory;
    std::vector<Replica*> chosen;
    for (std::size_t bytes = 0; !order.empty() && bytes < missing + memory.reserve(); order = order.subspan(1)) {
        const auto found = std::ranges::find(
            replicas, order.front().id, [](const Replica* replica) -> const void* { return replica->residency->data; });
        if (found == replicas.end() || (*found)->pins > 0 || (*found)->pooled_bytes == 0) continue;
        chosen.push_back(*found);
        bytes += (*found)->pooled_bytes;
    }
    std::for_each(chosen.rbegin(), chosen.rend(), [&](Replica* replica) { memory.put_first(*replica); });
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
        nodes_[source->node - 1].cleaning_failure = copy.failure;
    }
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
