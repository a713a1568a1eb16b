#pragma once

#include "sched/crew.hpp"

#include <map>
#include <mutex>
#include <queue>

namespace yoke::sched {

/// Tasks for workers of several kinds, shelved by who can run them, so that no worker has to look past what it cannot.
/// Thread-safe.
class Shelves {
public:
    /// Tasks that are alike to a worker. A policy can tell more of them apart by `grade`.
    struct Label {
        bool any_cpu;
        std::uint64_t nodes;
        int grade;
        auto operator<=>(const Label&) const = default;
    };

    void push(Task task, const Candidates& candidates, int priority, int grade = 0) {
        const std::scoped_lock lock{lock_};
        shelves_[{candidates.any_cpu, candidates.nodes, grade}].push({priority, --countdown_, task});
        ++size_;
    }

    /// Of the tasks that the worker can run, the first by `appeal(label, tasks on that shelf)`, priority and age.
    /// A shelf with no appeal is passed over.
    Task pop(const WorkerInfo& worker, const auto& appeal) {
        if (size_ == 0) return {};
        const std::scoped_lock lock{lock_};
        Shelf* best = nullptr;
        std::tuple<int, int, std::int64_t> best_rank;
        for (auto& [label, shelf] : shelves_) {
            if (shelf.empty() || !Candidates{std::nullopt, label.any_cpu, label.nodes}.has(worker)) continue;
            const std::optional<int> liking = appeal(label, shelf.size());
            const std::tuple rank{liking.value_or(0), shelf.top().priority, shelf.top().age};
            if (liking && (!best || rank > best_rank)) std::tie(best, best_rank) = std::pair{&shelf, rank};
        }
        if (!best) return {};
        const Task task = best->top().task;
        best->pop();
        --size_;
        return task;
    }

    Task pop(const WorkerInfo& worker) {
        return pop(worker, [](const Label& /*label*/, std::size_t /*tasks*/) { return std::optional{0}; });
    }

private:
    struct Entry {
        int priority;
        std::int64_t age;
        Task task;
        bool operator<(const Entry& other) const {
            return std::tie(priority, age) < std::tie(other.priority, other.age);
        }
    };
    using Shelf = std::priority_queue<Entry>;

    detail::SpinLock lock_;
    std::atomic<std::size_t> size_{0};
    std::int64_t countdown_ = 0;
    std::map<Label, Shelf> shelves_;
};

} // namespace yoke::sched
