#include "sched/lookahead.hpp"

#include <utility>

namespace yoke::sched {

auto Lookahead::goes_later(NodeId node) const {
    // One device is rarely short of ready tasks, but often of data. Many workers wait for the critical path instead.
    const bool by_path = node == host_node || (crew_->devices().size() > 1 && !overflows_);
    return [by_path](const Entry* a, const Entry* b) {
        if (a->priority != b->priority) return a->priority < b->priority;
        if (by_path && a->critical_path != b->critical_path) return a->critical_path < b->critical_path;
        return a->rank > b->rank;
    };
}

Lookahead::Lookahead(const Crew& crew) : crew_{&crew}, queues_(crew.devices().size() + 1) {
    for (const WorkerInfo& device : crew.devices()) capacity_ += device.memory;
}

void Lookahead::add(Task task, std::span<const Task> predecessors, double seconds) {
    auto entry = std::make_unique<Entry>(
        Entry{.task = task, .priority = task.priority(), .seconds = seconds, .critical_path = seconds});
    const std::scoped_lock lock{lock_};
    entry->serial = next_serial_++;
    entry->rank = unplanned + entry->serial;
    for (const Task predecessor : predecessors) {
        if (const auto found = by_task_.find(predecessor.get()); found != by_task_.end()) {
            entry->predecessors.push_back(found->second->serial);
        }
    }
    for (std::size_t index = 0; capacity_ > 0 && index < task.operand_count(); ++index) {
        const auto [datum, mode] = task.operand(index);
        if (datum.bytes == 0 || mode == Mode::scratch || mode == Mode::reduce) continue;
        Usage& usage = usage_[datum.id];
        usage.bytes = datum.bytes;
        ++usage.uses;
        entry->data.push_back(datum.id);
        if (mode == Mode::read) continue;
        ++usage.writes;
        std::swap(entry->data[entry->written++], entry->data.back());
    }
    by_task_[task.get()] = entry.get();
    entries_.push_back(std::move(entry));
    ++added_since_plan_;
}

void Lookahead::push(Task task, NodeId node) {
    const std::scoped_lock lock{lock_};
    queues_[node].heap.push_back(by_task_.at(task.get()));
    std::ranges::push_heap(queues_[node].heap, goes_later(node));
    publish(node);
}

void Lookahead::drop(Task task) {
    const std::scoped_lock lock{lock_};
    give_out(*by_task_.at(task.get()), false);
}

// Relaxed: it is a hint, and a worker fences before it sleeps on the strength of it.
void Lookahead::publish(NodeId node) {
    Queue& queue = queues_[node];
    queue.top.store(queue.heap.empty() ? INT64_MIN : queue.heap.front()->priority, std::memory_order_relaxed);
}

std::optional<int> Lookahead::top_priority(NodeId node) const {
    const std::int64_t top = queues_[node].top.load(std::memory_order_relaxed);
    return top == INT64_MIN ? std::nullopt : std::optional{static_cast<int>(top)};
}

Task Lookahead::pop(const WorkerInfo& worker) {
    const std::scoped_lock lock{lock_};
    std::vector<Entry*>& heap = queues_[worker.node].heap;
    if (heap.empty()) return {};
    if (heap.size() > 1 && plan_is_due()) plan();
    std::ranges::pop_heap(heap, goes_later(worker.node));
    Entry& entry = *heap.back();
    heap.pop_back();
    publish(worker.node);

    const Task task = entry.task;
    task.set_urgency(static_cast<float>(entry.critical_path));
    // A result that will be evicted sooner or later can go now, while nothing waits for its room.
    if (overflows_ && entry.written > 0 &&
        std::ranges::all_of(std::span{entry.data}.first(entry.written),
                            [this](const void* id) { return usage_.at(id).writes == 1; })) {
        task.write_back_results();
    }
    give_out(entry, worker.is_device());
    return task;
}

void Lookahead::give_out(Entry& entry, bool to_device) {
    for (std::size_t index = 0; index < entry.data.size(); ++index) {
        const auto found = usage_.find(entry.data[index]);
        Usage& usage = found->second;
        usage.resident = to_device || (usage.resident && index >= entry.written);
        if (index < entry.written) --usage.writes;
        if (const auto rank = std::ranges::lower_bound(usage.ranks, entry.rank, std::greater{});
            rank != usage.ranks.end() && *rank == entry.rank) {
            usage.ranks.erase(rank);
        }
        if (--usage.uses == 0) usage_.erase(found);
    }
    by_task_.erase(std::exchange(entry.task, {}).get());
    seconds_since_plan_ += entry.seconds / static_cast<double>(to_device ? crew_->devices().size() : crew_->cpus());
    if (entries_.size() > 2 * by_task_.size()) std::erase_if(entries_, [](const auto& old) { return !old->task; });
}

bool Lookahead::plan_is_due() const {
    const double planning_seconds_per_task = capacity_ > 0 ? 8e-7 : 2e-7;
    constexpr double work_per_planning = 20;
    const double planning = planning_seconds_per_task * static_cast<double>(by_task_.size());
    return added_since_plan_ > 0 &&
           (4 * added_since_plan_ >= by_task_.size() || seconds_since_plan_ >= work_per_planning * planning);
}

PlanInput Lookahead::describe_window() {
    std::erase_if(entries_, [](const auto& entry) { return !entry->task; });
    for (auto& [id, usage] : usage_) usage.index = no_index;

    PlanInput input;
    input.tasks.reserve(entries_.size());
    std::vector<std::uint64_t> serials;
    for (const auto& entry : entries_) {
        PlanInput::Task& task =
            input.tasks.emplace_back(PlanInput::Task{.seconds = entry->seconds, .written = entry->written});
        for (const std::uint64_t serial : entry->predecessors) {
            if (const auto found = std::ranges::lower_bound(serials, serial);
                found != serials.end() && *found == serial) {
                task.predecessors.push_back(static_cast<Index>(found - serials.begin()));
            }
        }
        serials.push_back(entry->serial);
        for (const void* id : entry->data) {
            Usage& usage = usage_.at(id);
            if (usage.index == no_index) {
                usage.index = static_cast<Index>(input.data.size());
                input.data.push_back({usage.bytes, usage.resident});
            }
            task.data.push_back(usage.index);
        }
    }
    return input;
}

void Lookahead::plan() {
    const PlanInput input = describe_window();
    const std::vector<double> paths = critical_paths(input);
    for (std::size_t index = 0; index < entries_.size(); ++index) entries_[index]->critical_path = paths[index];
    if (capacity_ > 0) {
        overflows_ = overflows(input, capacity_);
        const std::vector<Index> order = order_for_reuse(input, capacity_);
        std::vector<std::vector<std::uint64_t>> ranks(input.data.size());
        for (std::size_t rank = order.size(); rank-- > 0;) {
            entries_[order[rank]]->rank = rank;
            for (const Index datum : input.tasks[order[rank]].data) ranks[datum].push_back(rank);
        }
        for (auto& [id, usage] : usage_) usage.ranks = std::move(ranks[usage.index]);
    }
    for (NodeId node = 0; node < queues_.size(); ++node) std::ranges::make_heap(queues_[node].heap, goes_later(node));
    added_since_plan_ = 0;
    seconds_since_plan_ = 0;
}

void Lookahead::order_victims(std::span<Datum> candidates) {
    const std::scoped_lock lock{lock_};
    if (usage_.empty()) return;
    std::vector<std::pair<std::uint64_t, Datum>> by_next_use;
    for (const Datum datum : candidates) {
        const auto found = usage_.find(datum.id);
        by_next_use.emplace_back(found == usage_.end()         ? UINT64_MAX
                                 : found->second.ranks.empty() ? unplanned
                                                               : found->second.ranks.back(),
                                 datum);
    }
    std::ranges::stable_sort(by_next_use, std::greater{}, [](const auto& item) { return item.first; });
    std::ranges::transform(by_next_use, candidates.begin(), [](const auto& item) { return item.second; });
    if (const auto first = usage_.find(candidates.front().id); first != usage_.end()) first->second.resident = false;
}

} // namespace yoke::sched
