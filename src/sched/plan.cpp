#include "sched/plan.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

namespace yoke::sched {
namespace {

using Index = std::uint32_t;
constexpr Index none = ~Index{0};

/// Groups the data that is written into batches, each to be completed while it stays in memory. A batch holds
/// results that share their inputs, which then stream past it once; in a tiled product that is a square of tiles.
class Batching {
public:
    explicit Batching(const PlanInput& input) : input_{&input}, results_(input.data.size()) {
        for (Index task = 0; task < input.tasks.size(); ++task) {
            const PlanInput::Task& pending = input.tasks[task];
            for (const Index datum : std::span{pending.data}.first(pending.written))
                results_[datum].completed_by = task;
        }
    }

    [[nodiscard]] Index completed_by(Index datum) const { return results_[datum].completed_by; }

    /// Gives each datum that is written its batch's number.
    std::vector<Index> form(std::size_t batch_bytes) {
        std::deque<Index> left = link_results();
        std::vector<Index> batch_of(results_.size(), none);
        for (Index batch = 0; !left.empty(); ++batch) {
            std::size_t bytes = 0;
            do {
                const auto next = bytes == 0 ? left.begin() : closest(left, batch);
                batch_of[*next] = batch;
                bytes += std::max<std::size_t>(input_->data[*next].bytes, 1);
                add(*next, batch);
                left.erase(next);
            } while (!left.empty() && bytes + input_->data[left.front()].bytes <= batch_bytes);
        }
        return batch_of;
    }

private:
    /// These bound the cost of planning.
    static constexpr std::ptrdiff_t max_candidates = 256;
    static constexpr std::size_t max_consumers = 256;

    struct Result {
        Index completed_by = none;
        std::vector<Index> inputs;
        std::vector<Index> consumers;
        Index unmet = 0;        ///< Inputs that are completed before it and have no batch yet.
        Index loaded_in = none; ///< The last batch that needs this datum.
        Index shared = 0;       ///< Inputs that the batch `shared_in` needs too.
        Index shared_in = none;
    };

    /// Returns the results in the order that the program completes them.
    std::deque<Index> link_results() {
        for (const PlanInput::Task& task : input_->tasks) {
            if (task.written == 0) continue;
            std::vector<Index>& inputs = results_[task.data.front()].inputs;
            inputs.insert(inputs.end(), task.data.begin() + 1, task.data.end());
        }
        std::deque<Index> order;
        for (Index datum = 0; datum < results_.size(); ++datum) {
            if (completed_by(datum) != none) order.push_back(datum);
        }
        std::ranges::stable_sort(order, {}, [this](Index datum) { return completed_by(datum); });
        for (const Index datum : order) {
            Result& result = results_[datum];
            std::ranges::sort(result.inputs);
            result.inputs.erase(std::unique(result.inputs.begin(), result.inputs.end()), result.inputs.end());
            for (const Index source : result.inputs) {
                results_[source].consumers.push_back(datum);
                if (completed_by(source) < result.completed_by) ++result.unmet;
            }
        }
        return order;
    }

    std::deque<Index>::iterator closest(std::deque<Index>& left, Index batch) const {
        return std::ranges::max_element(
            left.begin(), left.begin() + std::min(std::ssize(left), max_candidates), {}, [&](Index datum) {
                const Result& result = results_[datum];
                if (result.unmet > 0) return -1.0;
                return result.shared_in == batch ? result.shared / static_cast<double>(result.inputs.size()) : 0.0;
            });
    }

    void add(Index datum, Index batch) {
        for (const Index consumer : results_[datum].consumers) {
            if (completed_by(datum) < completed_by(consumer)) --results_[consumer].unmet;
        }
        load(datum, batch);
        for (const Index source : results_[datum].inputs) load(source, batch);
    }

    void load(Index datum, Index batch) {
        Result& loaded = results_[datum];
        if (std::exchange(loaded.loaded_in, batch) == batch || loaded.consumers.size() > max_consumers) return;
        for (const Index consumer : loaded.consumers) {
            Result& result = results_[consumer];
            result.shared = std::exchange(result.shared_in, batch) == batch ? result.shared + 1 : 1;
        }
    }

    const PlanInput* input_;
    std::vector<Result> results_;
};

/// Guesses what is in memory: data stays until a certain amount of other data has been loaded.
class Cache {
public:
    Cache(const PlanInput& input, std::size_t lifetime) : input_{&input}, lifetime_{lifetime} {
        for (const PlanInput::Datum& datum : input.data) expiry_.push_back(datum.resident ? lifetime : 0);
    }

    [[nodiscard]] bool holds(const PlanInput::Task& task) const {
        return std::ranges::all_of(task.data, [this](Index datum) { return expiry_[datum] > loaded_; });
    }

    void use(const PlanInput::Task& task) {
        for (const Index datum : task.data) {
            if (expiry_[datum] <= loaded_) loaded_ += input_->data[datum].bytes;
            expiry_[datum] = loaded_ + lifetime_;
        }
    }

private:
    const PlanInput* input_;
    std::size_t lifetime_;
    std::size_t loaded_ = 0;
    std::vector<std::size_t> expiry_;
};

/// For each task, the group that it belongs to: the batch of its result, or with memory to spare that result alone.
std::vector<Index> groups_of(const PlanInput& input, std::size_t capacity) {
    // The rest of the memory holds the inputs that stream past, and the next batch's first tiles.
    const std::size_t batch_bytes = capacity / 5 * 2;
    Batching batching{input};
    const std::vector<Index> batch_of = overflows(input, capacity) ? batching.form(batch_bytes) : std::vector<Index>{};
    std::vector<Index> groups;
    for (const PlanInput::Task& task : input.tasks) {
        // A task with no result goes as soon as it can, which frees its inputs.
        groups.push_back(task.written == 0  ? 0
                         : batch_of.empty() ? batching.completed_by(task.data.front())
                                            : batch_of[task.data.front()]);
    }
    // What an early group waits for is as urgent as it is.
    for (std::size_t task = input.tasks.size(); task-- > 0;) {
        for (const Index earlier : input.tasks[task].predecessors)
            groups[earlier] = std::min(groups[earlier], groups[task]);
    }
    return groups;
}

} // namespace

bool overflows(const PlanInput& input, std::size_t capacity) {
    return std::accumulate(input.data.begin(), input.data.end(), std::size_t{0},
                           [](std::size_t sum, const PlanInput::Datum& datum) { return sum + datum.bytes; }) > capacity;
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
    const std::size_t count = input.tasks.size();
    const std::vector<Index> groups = groups_of(input, capacity);
    std::vector<Index> depths(count);
    std::vector<Index> blockers(count);
    std::vector<std::vector<Index>> successors(count);
    for (Index task = 0; task < count; ++task) {
        for (const Index earlier : input.tasks[task].predecessors) {
            depths[task] = std::max(depths[task], depths[earlier] + 1);
            successors[earlier].push_back(task);
            ++blockers[task];
        }
    }

    // A task that needs no load goes first; otherwise the groups go in turn, each level by level.
    Cache cache{input, overflows(input, capacity) ? capacity / 4 : capacity};
    using Key = std::tuple<bool, Index, Index, Index>;
    std::priority_queue<Key, std::vector<Key>, std::greater<>> ready;
    const auto offer = [&](Index task) {
        ready.emplace(!cache.holds(input.tasks[task]), groups[task], depths[task], task);
    };
    for (Index task = 0; task < count; ++task) {
        if (blockers[task] == 0) offer(task);
    }
    std::vector<Index> order;
    while (!ready.empty()) {
        const Index task = order.emplace_back(std::get<3>(ready.top()));
        ready.pop();
        cache.use(input.tasks[task]);
        for (const Index later : successors[task]) {
            if (--blockers[later] == 0) offer(later);
        }
    }
    return order;
}

} // namespace yoke::sched
