#include "runtime/obstacles.hpp"

#include <yoke/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_set>

namespace yoke::detail {
namespace {

std::string name_of(const Task& task, Obstacles::Type type) {
    switch (type) {
    case Obstacles::Type::guard: return "a guard from acquire";
    case Obstacles::Type::bundle: return "an open bundle";
    case Obstacles::Type::tag: break;
    }
    return fmt::format("the unsignalled tag '{}'", task.codelet_name());
}

std::vector<Task*> held_back_by(Task& task, Obstacles::Type type) {
    std::vector<Task*> tasks = Graph::descendants(task);
    if (type == Obstacles::Type::bundle) tasks.push_back(&task);
    return tasks;
}

} // namespace

void Obstacles::add(Task& task, Type type, bool certain) {
    const std::scoped_lock lock{mutex_};
    entries_.insert({&task, {type, certain, std::this_thread::get_id()}});
}

void Obstacles::move(Task& task, bool certain) {
    const std::scoped_lock lock{mutex_};
    if (const auto found = entries_.find(&task); found != entries_.end()) {
        found->second = {found->second.type, certain, std::this_thread::get_id()};
    }
}

bool Obstacles::remove(Task& task) {
    const std::scoped_lock lock{mutex_};
    return entries_.erase(&task) > 0;
}

std::vector<std::pair<Task*, Obstacles::Type>> Obstacles::remove_for_shutdown() {
    std::vector<std::pair<Task*, Type>> removed;
    const std::scoped_lock lock{mutex_};
    std::erase_if(entries_, [&](const auto& item) {
        const auto& [task, entry] = item;
        if (entry.type == Type::guard && entry.certain && entry.holder != std::this_thread::get_id()) return false;
        removed.emplace_back(task, entry.type);
        return true;
    });
    return removed;
}

void Obstacles::pause() {
    const std::scoped_lock lock{mutex_};
    pausers_.push_back(std::this_thread::get_id());
    paused_ = true;
}

void Obstacles::resume() {
    const std::scoped_lock lock{mutex_};
    if (pausers_.empty()) throw UsageError{"resume was called on a runtime that is not paused"};
    const auto own = std::ranges::find(pausers_, std::this_thread::get_id());
    pausers_.erase(own != pausers_.end() ? own : pausers_.begin());
    paused_ = !pausers_.empty();
}

void Obstacles::end_pauses(bool everyones) {
    const std::scoped_lock lock{mutex_};
    std::erase_if(pausers_, [&](std::thread::id id) { return everyones || id == std::this_thread::get_id(); });
    paused_ = !pausers_.empty();
}

bool Obstacles::is_paused_by_caller() const {
    const std::scoped_lock lock{mutex_};
    return std::ranges::count(pausers_, std::this_thread::get_id()) > 0;
}

std::optional<std::string> Obstacles::find_self_block(const Task* awaited, bool is_idle) const {
    const std::scoped_lock lock{mutex_};
    std::unordered_set<const Task*> seen;
    for (const auto& [task, entry] : entries_) {
        if (!entry.certain || entry.holder != std::this_thread::get_id() || seen.contains(task)) continue;
        if (entry.type == Type::bundle && !is_idle) continue; // a task may yet close it
        for (const Task* held : held_back_by(*task, entry.type)) {
            if (awaited ? held == awaited : !held->has(Trait::uncounted)) return name_of(*task, entry.type);
            seen.insert(held);
        }
    }
    return std::nullopt;
}

std::string Obstacles::describe() const {
    constexpr std::size_t max_lines = 10;
    const std::scoped_lock lock{mutex_};
    std::string text = pausers_.empty() ? "" : "  the runtime is paused\n";
    std::size_t lines = 0;
    for (const auto& [task, entry] : entries_) {
        const std::vector<Task*> tasks = held_back_by(*task, entry.type);
        if (tasks.empty()) continue;
        std::set<std::string_view> names;
        for (const Task* held : tasks) names.insert(held->role == Role::body ? held->codelet_name() : "a wait");
        text += fmt::format("  {} holds back {} task(s): {}\n", name_of(*task, entry.type), tasks.size(),
                            fmt::join(names, ", "));
        if (++lines == max_lines) break;
    }
    return text;
}

} // namespace yoke::detail
