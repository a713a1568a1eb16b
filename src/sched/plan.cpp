#include "sched/plan.hpp"

#include "sched/batching.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <queue>
#include <tuple>

namespace yoke::sched {
namespace {

/// For each task or datum, the tasks that have it in one of their lists, in submission order.
class Mentions {
public:
    Mentions(const PlanInput& input, std::size_t count, std::span<const Index> PlanInput::Task::*list)
        : starts_(count + 1) {
        for (const PlanInput::Task& task : input.tasks) {
            for (const Index mentioned : task.*list) ++starts_[mentioned];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        tasks_.resize(starts_.back());
        for (auto task = static_cast<Index>(input.tasks.size()); task-- > 0;) {
            for (const Index mentioned : input.tasks[task].*list) tasks_[--starts_[mentioned]] = task;
        }
    }

    std::span<const Index> operator[](Index mentioned) const {
        return std::span{tasks_}.subspan(starts_[mentioned], starts_[mentioned + 1] - starts_[mentioned]);
    }

private:
    std::vector<Index> starts_;
    std::vector<Index> tasks_;
};

/// Gives each task the group of its first result, counted from `first`. One with no result goes as soon as it can,
/// which frees its inputs.
void append_groups(std::vector<Index>& groups, const PlanInput& input, std::span<const Index> of_datum, Index first) {
    for (const PlanInput::Task& task : input.tasks)
        groups.push_back(first + (task.written == 0 ? 0 : of_datum[task.data.front()]));
}

/// Builds an order that respects the dependencies. It suggests one by groups of results, each level by level.
class Sequence {
public:
    /// The least goes first.
    using Key = std::tuple<Index, Index, Index>;
    using Queue = std::priority_queue<Key, std::vector<Key>, std::greater<>>;

    Sequence(const PlanInput& input, std::span<const Index> groups)
        : nodes_(input.tasks.size()), successors_{input, input.tasks.size(), &PlanInput::Task::predecessors} {
        order_.reserve(nodes_.size());
        for (Index task = 0; task < nodes_.size(); ++task) {
            const PlanInput::Task& pending = input.tasks[task];
            Node& node = nodes_[task];
            node.group = groups[task];
            node.blockers = static_cast<Index>(pending.predecessors.size());
            for (const Index earlier : pending.predecessors)
                node.depth = std::max(node.depth, nodes_[earlier].depth + 1);
        }
        // What an early group waits for is as urgent as it is.
        for (auto task = static_cast<Index>(nodes_.size()); task-- > 0;) {
            for (const Index later : successors_[task])
                nodes_[task].group = std::min(nodes_[task].group, nodes_[later].group);
        }
    }

    [[nodiscard]] Key key(Index task) const { return {nodes_[task].group, nodes_[task].depth, task}; }
    [[nodiscard]] bool is_ready(Index task) const { return nodes_[task].blockers == 0; }
    [[nodiscard]] bool is_complete() const { return order_.size() == nodes_.size(); }

    static Index take(Queue& queue) {
        const Index task = std::get<2>(queue.top());
        queue.pop();
        return task;
    }

    void start(const auto& on_ready) const {
        for (Index task = 0; task < nodes_.size(); ++task) {
            if (is_ready(task)) on_ready(task);
        }
    }

    void append(Index task, const auto& on_ready) {
        order_.push_back(task);
        for (const Index later : successors_[task]) {
            if (--nodes_[later].blockers == 0) on_ready(later);
        }
    }

    std::vector<Index> finish() { return std::move(order_); }

private:
    struct Node {
        Index group = 0;
        Index depth = 0;
        Index blockers = 0;
    };
    std::vector<Node> nodes_;
    Mentions successors_;
    std::vector<Index> order_;
};

/// With memory to spare, each datum is loaded once, and what matters is to have work while the rest arrives.
/// So it runs all that it can, and then loads what brings the most tasks within reach. It goes by their number, as
/// the timings of kernels that share a device are too rough to choose by.
class GreedyLoading {
public:
    explicit GreedyLoading(const PlanInput& input)
        : input_{&input}, sequence_{input, by_completion(input)},
          users_{input, input.data.size(), &PlanInput::Task::data}, data_(input.data.size()),
          missing_(input.tasks.size()) {
        for (Index datum = 0; datum < data_.size(); ++datum) data_[datum].resident = input.data[datum].resident;
        for (Index task = 0; task < missing_.size(); ++task) {
            for (const Index datum : input.tasks[task].data) {
                if (!data_[datum].resident) ++missing_[task];
            }
            if (missing_[task] == 1) credit(task, 1);
        }
    }

    std::vector<Index> order() {
        const auto on_ready = [this](Index task) {
            (missing_[task] == 0 ? runnable_ : waiting_).push(sequence_.key(task));
            if (missing_[task] == 1) credit(task, 0);
        };
        for (sequence_.start(on_ready); !sequence_.is_complete();) {
            if (!runnable_.empty()) {
                sequence_.append(Sequence::take(runnable_), on_ready);
            } else if (!offers_.empty()) {
                const auto datum = static_cast<Index>(-offers_.top().second);
                offers_.pop();
                load(datum);
            } else {
                for (const Index datum : input_->tasks[Sequence::take(waiting_)].data) load(datum);
            }
        }
        return sequence_.finish();
    }

private:
    struct Prospect {
        bool resident = false;
        bool wanted = false; ///< A ready task lacks only this.
        double gain = 0;     ///< How many tasks lack only this.
    };

    static std::vector<Index> by_completion(const PlanInput& input) {
        std::vector<Index> groups;
        append_groups(groups, input, last_writers(input), 0);
        return groups;
    }

    /// The task lacks one datum.
    void credit(Index task, double gain) {
        const Index datum =
            *std::ranges::find_if(input_->tasks[task].data, [this](Index used) { return !data_[used].resident; });
        Prospect& prospect = data_[datum];
        prospect.gain += gain;
        prospect.wanted = prospect.wanted || sequence_.is_ready(task);
        // Of equal offers, the datum that the program uses first wins.
        if (prospect.wanted)
            offers_.emplace(prospect.gain / static_cast<double>(input_->data[datum].bytes), -std::int64_t{datum});
    }

    void load(Index datum) {
        if (data_[datum].resident) return;
        data_[datum].resident = true;
        for (const Index task : users_[datum]) --missing_[task];
        Index previous = no_index;
        for (const Index task : users_[datum]) {
            if (task == previous) continue; // it uses the datum twice
            previous = task;
            if (missing_[task] == 1) credit(task, 1);
            if (missing_[task] == 0 && sequence_.is_ready(task)) runnable_.push(sequence_.key(task));
        }
    }

    const PlanInput* input_;
    Sequence sequence_;
    Mentions users_;
    std::vector<Prospect> data_;
    std::vector<Index> missing_; ///< By task.
    Sequence::Queue runnable_;
    Sequence::Queue waiting_;
    std::priority_queue<std::pair<double, std::int64_t>> offers_;
};

std::size_t total_bytes(const PlanInput& input) {
    return std::accumulate(input.data.begin(), input.data.end(), std::size_t{0},
                           [](std::size_t sum, const PlanInput::Datum& datum) { return sum + datum.bytes; });
}

/// The batch of each task, if every `phase` tasks in a row are batched by themselves.
std::vector<Index> batches_in_phases(const PlanInput& input, std::size_t capacity, std::size_t phase) {
    std::vector<Index> groups;
    PlanInput part{.data = input.data};
    for (std::span rest = input.tasks; !rest.empty(); rest = rest.subspan(part.tasks.size())) {
        part.tasks.assign(rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(std::min(phase, rest.size())));
        // The rest of the memory holds the inputs that stream past, and the first tiles of the next batch.
        append_groups(groups, part, form_batches(part, capacity / 5 * 2),
                      groups.empty() ? 0 : std::ranges::max(groups) + 1);
    }
    return groups;
}

struct Itinerary {
    std::vector<Index> order;
    std::size_t loaded_bytes;
};

/// What the order loads into a memory of that size, from which the data that was used longest ago leaves first.
std::size_t bytes_loaded(const PlanInput& input, std::span<const Index> order, std::size_t capacity) {
    std::deque<Index> uses;
    std::vector<Index> remembered_uses(input.data.size());
    std::size_t held = 0;
    std::size_t loaded = 0;
    for (const Index task : order) {
        for (const Index datum : input.tasks[task].data) {
            uses.push_back(datum);
            if (remembered_uses[datum]++ > 0) continue;
            held += input.data[datum].bytes;
            loaded += input.data[datum].bytes;
        }
        for (; held > capacity; uses.pop_front()) {
            if (--remembered_uses[uses.front()] == 0) held -= input.data[uses.front()].bytes;
        }
    }
    return loaded;
}

/// With too little memory, it completes batch after batch, except that a task whose data has just been used goes first.
Itinerary order_in_batches(const PlanInput& input, std::size_t capacity, std::size_t phase) {
    Sequence sequence{input, batches_in_phases(input, capacity, phase)};

    // Data is taken to stay until this much other data has been loaded.
    const std::size_t lifetime = capacity / 4;
    std::size_t loaded = 0;
    std::vector<std::size_t> expiry;
    expiry.reserve(input.data.size());
    for (const PlanInput::Datum& datum : input.data) expiry.push_back(datum.resident ? lifetime : 0);
    const auto is_at_hand = [&](Index datum) { return expiry[datum] > loaded; };

    Sequence::Queue at_hand;
    Sequence::Queue others;
    const auto on_ready = [&](Index task) {
        (std::ranges::all_of(input.tasks[task].data, is_at_hand) ? at_hand : others).push(sequence.key(task));
    };
    for (sequence.start(on_ready); !sequence.is_complete();) {
        const Index task = Sequence::take(at_hand.empty() ? others : at_hand);
        for (const Index datum : input.tasks[task].data) {
            if (!is_at_hand(datum)) loaded += input.data[datum].bytes;
            expiry[datum] = loaded + lifetime;
        }
        sequence.append(task, on_ready);
    }
    std::vector<Index> order = sequence.finish();
    const std::size_t bytes = bytes_loaded(input, order, capacity);
    return {std::move(order), bytes};
}

/// In a deep graph, what one final result depends on may not fit. Then it does better to go part of the way at a time.
std::vector<Index> order_in_phases(const PlanInput& input, std::size_t capacity) {
    constexpr std::size_t tolerable_loads = 6;
    constexpr std::size_t most_phases = 16;
    Itinerary best = order_in_batches(input, capacity, input.tasks.size());
    if (best.loaded_bytes <= tolerable_loads * total_bytes(input)) return std::move(best.order);
    for (std::size_t phases = 2; phases <= most_phases; phases *= 2) {
        Itinerary other = order_in_batches(input, capacity, (input.tasks.size() + phases - 1) / phases);
        if (other.loaded_bytes < best.loaded_bytes) best = std::move(other);
    }
    return std::move(best.order);
}

} // namespace

bool overflows(const PlanInput& input, std::size_t capacity) {
    return total_bytes(input) > capacity;
}

double total_seconds(const PlanInput& input) {
    return std::accumulate(input.tasks.begin(), input.tasks.end(), 0.0,
                           [](double sum, const PlanInput::Task& task) { return sum + task.seconds; });
}

std::vector<double> critical_paths(const PlanInput& input) {
    std::vector<double> paths(input.tasks.size());
    for (std::size_t task = paths.size(); task-- > 0;) {
        paths[task] += input.tasks[task].seconds;
        for (const Index earlier : input.tasks[task].predecessors)
            paths[earlier] = std::max(paths[earlier], paths[task]);
    }
    return paths;
}

std::vector<Index> order_for_reuse(const PlanInput& input, std::size_t capacity) {
    return overflows(input, capacity) ? order_in_phases(input, capacity) : GreedyLoading{input}.order();
}

} // namespace yoke::sched
