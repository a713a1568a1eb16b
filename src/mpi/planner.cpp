#include "planner.hpp"

#include "failure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::mpi::detail {
namespace {

constexpr bool overwrites(Mode mode) {
    return mode == Mode::write || mode == Mode::read_write || mode == Mode::commute;
}

constexpr bool needs_contents(Mode mode) {
    return mode == Mode::read || mode == Mode::read_write || mode == Mode::commute;
}

/// The task runs with the first of its operands that has the strongest claim.
constexpr int claim_of(Mode mode) {
    if (overwrites(mode)) return 3;
    if (mode == Mode::read) return 2;
    return mode == Mode::reduce ? 1 : 0;
}

bool is_same_data(const Operand& a, const Operand& b) {
    return a.data.collection == b.data.collection && a.data.index == b.data.index;
}

[[noreturn]] void refuse_handle(const Reference& data) {
    throw UsageError{data.collection ? "the handle belongs to another cluster" : "the distributed handle is empty"};
}

} // namespace

Collection::~Collection() {
    // Borrowed memory is to hold the result.
    if (open_reductions > 0) planner->end_reductions(*this);
}

void Planner::check_rank(int rank) const {
    if (rank >= 0 && rank < settings_.ranks) return;
    throw UsageError{fmt::format("there is no rank {} in a cluster of {}", rank, settings_.ranks)};
}

inline Owned Planner::resolve(const Reference& data) const {
    if (!data.collection || data.collection->planner != this) refuse_handle(data);
    return {data.collection, data.index, data.collection->owner(data)};
}

void Planner::in_step(const auto& steps) {
    if (rt_->peek_current_worker()) throw UsageError{"a task cannot call the cluster, as other ranks do not run it"};
    try {
        steps();
        copies_.end_call();
    } catch (...) {
        exchange_.abandon(std::current_exception());
        throw;
    }
}

std::shared_ptr<Collection> Planner::create(std::size_t grid_rows, std::size_t grid_cols,
                                            const std::array<Shape, 4>& shapes, std::optional<std::uint64_t> tag,
                                            std::uint64_t details) {
    static const Name name{"new data"};
    exchange_.record(name, hash_of(details, grid_rows, grid_cols, bytes_of(*shapes.front()), tag.value_or(0)));
    return std::make_shared<Collection>(*this, tag ? *tag : ++collections_, tag.has_value(), grid_rows, grid_cols,
                                        shapes);
}

void Planner::submit(const TaskOutline& task, const LocalSubmission& submit_here) {
    // All that another rank's task costs is this one pass.
    int runner = 0;
    int strongest = 0;
    bool is_concerned = false;
    bool reduces = false;
    std::uint64_t hash = 1;
    for (const Operand& operand : task.operands) {
        const auto [collection, index, owner] = resolve(operand.data);
        hash = mix(hash, (collection->key << 44 ^ index << 3) + static_cast<std::uint64_t>(operand.mode) +
                             (static_cast<std::uint64_t>(owner) << 28));
        if (const int claim = claim_of(operand.mode); claim > strongest) {
            strongest = claim;
            runner = owner;
        }
        reduces = reduces || operand.mode == Mode::reduce;
        is_concerned = is_concerned || owner == settings_.rank || collection->open_reductions > 0 ||
                       (overwrites(operand.mode) && collection->has_copy[index]);
    }
    if (task.rank) check_rank(runner = *task.rank);
    if (reduces) check_reductions(task);
    if (!is_pruned_) exchange_.record(task.name.value_or(unnamed_), mix(hash, static_cast<std::uint64_t>(runner)));
    if (is_concerned || reduces || runner == settings_.rank) take_part(task, runner, submit_here);
}

void Planner::check_reductions(const TaskOutline& task) const {
    const auto refuse = [&](std::string_view reason) {
        throw UsageError{fmt::format("'{}' {}", task.name.value_or(unnamed_).text(), reason)};
    };
    for (const Operand& operand : task.operands) {
        if (operand.mode != Mode::reduce) continue;
        if (!operand.data.collection->reduction.enable)
            refuse("reduces into data that has no reduction; call set_reduction first");
        if (is_pruned_) refuse("reduces in a pruned section, where the ranks cannot know who contributes");
        const auto conflicts = [&](const Operand& other) {
            return other.mode != Mode::reduce && is_same_data(other, operand);
        };
        if (std::ranges::any_of(task.operands, conflicts)) refuse("mixes reduce access to a handle with another mode");
    }
}

// Apart, so that passing over a task saves no registers for it.
[[gnu::noinline]] void Planner::take_part(const TaskOutline& task, int runner, const LocalSubmission& submit_here) {
    in_step([&] {
        for (const Operand& operand : task.operands) {
            const Owned data = resolve(operand.data);
            if (operand.mode == Mode::reduce) {
                reductions_.contribute(data, runner);
            } else if (operand.mode != Mode::scratch) {
                reductions_.end(data, task.priority);
            }
        }
        for (const Operand& operand : task.operands) {
            if (needs_contents(operand.mode))
                copies_.supply(resolve(operand.data), runner, task.priority, Copies::Purpose::task);
        }
        if (runner == settings_.rank) run_here(task, submit_here);
        for (const Operand& operand : task.operands) {
            if (overwrites(operand.mode)) copies_.written(resolve(operand.data), runner, task.priority);
        }
    });
}

void Planner::run_here(const TaskOutline& task, const LocalSubmission& submit_here) {
    std::vector<yoke::Handle> handles;
    handles.reserve(task.operands.size());
    for (const Operand& operand : task.operands) {
        const Owned data = resolve(operand.data);
        if (operand.mode == Mode::scratch) {
            yoke::Handle& scratch = data.entry().scratch;
            handles.push_back(scratch ? scratch : scratch = exchange_.create(data.shape()));
        } else {
            handles.push_back(operand.mode == Mode::reduce ? reductions_.accumulator(data) : copies_.storage(data));
        }
    }
    try {
        submit_here(handles);
    } catch (...) {
        std::vector<yoke::Handle> written;
        for (std::size_t index = 0; index < handles.size(); ++index) {
            const Mode mode = task.operands[index].mode;
            if (overwrites(mode) || mode == Mode::reduce) written.push_back(handles[index]);
        }
        fail_in_place_of(*rt_, task.name.value_or(unnamed_), std::current_exception(), written);
    }
}

Owned Planner::begin_call(Name name, const Reference& data, int details) {
    const Owned owned = resolve(data);
    exchange_.record(name, hash_of(owned.collection->key, owned.index, details));
    return owned;
}

yoke::Handle Planner::fetch(const Reference& data, std::optional<int> rank, int priority) {
    static const Name to_one{"fetch"};
    static const Name to_all{"acquire"};
    if (rank) check_rank(*rank);
    const Owned owned = begin_call(rank ? to_one : to_all, data, rank.value_or(0));
    yoke::Handle local;
    in_step([&] {
        reductions_.end(owned, priority);
        if (rank || owned.owner != settings_.rank) {
            copies_.supply(owned, rank.value_or(settings_.rank), priority, Copies::Purpose::fetch);
        } else {
            for (int reader = 0; reader < settings_.ranks; ++reader)
                copies_.supply(owned, reader, priority, Copies::Purpose::fetch);
        }
        if (!rank || rank == settings_.rank) local = copies_.storage(owned);
    });
    if (!rank) exchange_.hurry();
    return local;
}

void Planner::migrate(const Reference& data, int rank) {
    static const Name name{"migrate"};
    check_rank(rank);
    const Owned owned = begin_call(name, data, rank);
    in_step([&] {
        reductions_.end(owned, 0);
        copies_.migrate(owned, rank);
    });
}

void Planner::drop_copies(const Reference& data) {
    static const Name name{"drop_copies"};
    copies_.drop(is_pruned_ ? resolve(data) : begin_call(name, data, 0));
}

bool Planner::has_copy(const Reference& data, int rank) const {
    check_rank(rank);
    return copies_.has(resolve(data), rank);
}

void Planner::assume_copy(const Reference& data, int rank) {
    check_rank(rank);
    const Owned owned = resolve(data);
    in_step([&] { copies_.assume(owned, rank); });
}

void Planner::end_reductions() {
    in_step([&] { reductions_.end_all(); });
}

void Planner::set_reduction(const Reference& data, Reduction reduction) {
    static const Name name{"set_reduction"};
    if (!reduction.enable || !reduction.accumulate) throw UsageError{"the reduction lacks one of its functions"};
    Collection& collection = *begin_call(name, data, 0).collection;
    in_step([&] { reductions_.end_all(&collection); });
    collection.reduction = std::move(reduction);
    for (auto& [index, entry] : collection.entries) entry.is_reducible = false;
}

void Planner::end_reduction(const Reference& data, int priority) {
    const Owned owned = resolve(data);
    in_step([&] { reductions_.end(owned, priority); });
}

void Planner::start_afresh() {
    in_step([&] {
        reductions_.end_all();
        copies_.drop_all();
    });
}

/// A rank does not see every write in the section, so it carries no copy into it or out of it.
bool Planner::set_pruned(bool is_pruned) {
    static const Name name{"pruned"};
    exchange_.record(name, hash_of(is_pruned));
    start_afresh();
    return std::exchange(is_pruned_, is_pruned);
}

void Planner::wait(Wait wait) {
    static const Name ordinary{"wait"};
    static const Name last{"the end of the cluster"};
    start_afresh();
    exchange_.record(wait == Wait::last ? last : ordinary, 0);
    exchange_.settle(wait);
}

yoke::Handle Planner::own_storage(const Reference& data, bool make) {
    const Owned owned = resolve(data);
    if (make) return copies_.storage(owned);
    const auto found = owned.collection->entries.find(owned.index);
    return found != owned.collection->entries.end() ? found->second.local : yoke::Handle{};
}

} // namespace yoke::mpi::detail
