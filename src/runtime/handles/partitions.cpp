#include "runtime/handles/partitions.hpp"

#include "runtime/engine.hpp"
#include "runtime/handles/lifetime.hpp"
#include "runtime/tasks/dispatch.hpp"
#include "runtime/tasks/linking.hpp"
#include "runtime/tasks/steps.hpp"

#include <fmt/format.h>

namespace yoke::detail {
namespace {

using State = Partition::State;

Partition* within(const DataState& data) {
    return data.extras ? data.extras->within : nullptr;
}

std::span<Partition* const> partitions_of(const DataState& data) {
    return data.extras ? std::span{data.extras->partitions} : std::span<Partition*>{};
}

const Partition* writing_partition(const DataState& data) {
    const auto partitions = partitions_of(data);
    const auto found = std::ranges::find(partitions, State::writing, &Partition::state);
    return found != partitions.end() ? *found : nullptr;
}

/// False if it is certain that none of it has been written.
bool may_be_defined(const DataState& data) {
    if (const Partition* above = within(data); above && above->state == State::closed) {
        return may_be_defined(*above->parent);
    }
    const Partition* below = writing_partition(data);
    if (!below) return data.written;
    return (data.written && !below->covers) ||
           std::ranges::any_of(below->children, [](const auto& child) { return may_be_defined(*child); });
}

/// The other side would read stale memory if the data could not be brought to the host.
void poison_if_failed(Thread& thread, DataState& data, const FailurePointer& failure) {
    if (!failure) return;
    thread.engine.failures.report(failure, 0);
    data.poison.set(failure);
}

/// Opens the partition, so that its children's tasks follow the parent's.
void scatter(Thread& thread, Partition& partition, bool writable) {
    DataState& parent = *partition.parent;
    const bool was_closed = partition.state == State::closed;
    const Mode mode = writable ? Mode::read_write : Mode::read;
    Task& step =
        create_step(thread, {{&parent, mode}}, [&partition, was_closed](Thread& runner, const FailurePointer& failure) {
            poison_if_failed(runner, *partition.parent, failure);
            if (!was_closed) return;
            const FailurePointer poison = partition.parent->poison.get();
            for (const auto& child : partition.children) child->poison.set(poison);
        });
    record(thread, parent, step, mode);
    for (const auto& child : partition.children) {
        record(thread, *child, step, was_closed ? Mode::write : Mode::read);
        if (was_closed) child->written = parent.written;
    }
    if (thread.probe) trace_partition_step(thread, step, partition, mode, was_closed ? Mode::write : Mode::read);
    partition.state = writable ? State::writing : State::reading;
    thread.graph.seal(step);
}

void bring_child_to_host(Thread& thread, DataState& child, Mode mode) {
    Task& step = create_step(thread, {{&child, mode}}, [&child](Thread& runner, const FailurePointer& failure) {
        poison_if_failed(runner, child, failure);
    });
    // Exclusive even to read, so that the step that gathers the children follows it.
    record(thread, child, step, Mode::write);
    thread.graph.seal(step);
}

void gather_poison(const Partition& partition) {
    for (const auto& child : partition.children) {
        if (child->poison.is_set()) return partition.parent->poison.set(child->poison.get());
    }
    if (partition.covers) partition.parent->poison.set(nullptr);
}

void settle_partitions(Thread& thread, DataState& data, State target, const Partition* except = nullptr);

/// Lowers the partition to `target`, so that the parent's tasks follow its children's.
void gather(Thread& thread, Partition& partition, State target) {
    DataState& parent = *partition.parent;
    const bool was_writing = partition.state == State::writing;
    for (const auto& child : partition.children) {
        settle_partitions(thread, *child, target);
        if (!thread.engine.has_devices()) continue;
        bring_child_to_host(thread, *child,
                            target == State::reading ? Mode::read
                            : was_writing            ? Mode::read_write
                                                     : Mode::write);
    }
    Task& step =
        create_step(thread, {}, [&partition, was_writing](Thread& /*runner*/, const FailurePointer& /*failure*/) {
            if (was_writing) gather_poison(partition);
        });
    const Mode of_children = target == State::reading ? Mode::read : Mode::write;
    const Mode of_parent = was_writing ? Mode::write : Mode::read;
    for (const auto& child : partition.children) record(thread, *child, step, of_children);
    record(thread, parent, step, of_parent);
    if (thread.probe) trace_partition_step(thread, step, partition, of_parent, of_children);
    if (was_writing) parent.written = may_be_defined(parent);
    partition.state = target;
    thread.graph.seal(step);
}

/// Leaves none of the data's partitions more open than `target`.
void settle_partitions(Thread& thread, DataState& data, State target, const Partition* except) {
    for (Partition* partition : partitions_of(data)) {
        if (partition != except && partition->state > target) gather(thread, *partition, target);
    }
}

void open_ancestors(Thread& thread, DataState& data, bool writable) {
    Partition* partition = within(data);
    if (!partition || partition->state >= (writable ? State::writing : State::reading)) return;
    open_ancestors(thread, *partition->parent, writable);
    settle_partitions(thread, *partition->parent, writable ? State::closed : State::reading, partition);
    scatter(thread, *partition, writable);
}

/// Runs when the last handle to any of the children is gone.
void drop(Partition* partition) {
    DataState& parent = *partition->parent;
    Engine& engine = *parent.engine;
    Thread& thread = engine.threads.current();
    const auto open = engine.keep_open(thread);
    if (parent.borrowed) {
        for (const auto& child : partition->children) engine.borrowings.forget(*child);
    }
    Task& step = create_step(thread, {}, [partition](Thread& runner, const FailurePointer& /*failure*/) {
        const std::unique_ptr<Partition> owned{partition};
        for (const auto& child : owned->children) release_private_copies(runner, *child);
    });
    {
        const std::scoped_lock lock{parent.root->lock};
        if (partition->state != State::closed) gather(thread, *partition, State::closed);
        std::erase(parent.extras->partitions, partition);
        for (const auto& child : partition->children) record_last(thread, *child, step);
        // The children point to their root, so it has to outlast them.
        parent.root->extended().scratch_users.add(thread.graph, step, Mode::scratch);
    }
    thread.graph.seal(step);
    drain(thread);
}

[[noreturn]] void refuse_piece(std::size_t number) {
    throw UsageError{fmt::format("piece {} of the partition reaches outside its parent", number)};
}

std::vector<std::byte*> addresses_of_piece(const DataState& parent, const AnyPiece& piece, std::size_t number) {
    if (piece.layout->part_count() != parent.layout->part_count()) {
        throw UsageError{"a child of a partition must have as many parts as its parent"};
    }
    std::vector<std::byte*> parts;
    for (std::size_t index = 0; index < piece.offsets.size(); ++index) {
        const Region whole = Region::of(parent.host, index);
        const Part part = piece.layout->part(index);
        const std::size_t offset = part.bytes() == 0 ? 0 : piece.offsets[index];
        if (offset > whole.part.extent() || !contains(whole, {whole.address + offset, part})) refuse_piece(number);
        parts.push_back(whole.address + offset);
    }
    return parts;
}

std::vector<std::byte*> addresses_of_section(const DataState& parent, const AnyPiece& section, std::size_t number) {
    if (section.addresses->size() != section.layout->part_count()) {
        throw UsageError{"a section needs one address for each of its parts"};
    }
    for (std::size_t index = 0; index < section.addresses->size(); ++index) {
        const Region region{(*section.addresses)[index], section.layout->part(index)};
        bool is_inside = region.part.bytes() == 0;
        for (std::size_t whole = 0; !is_inside && whole < parent.layout->part_count(); ++whole) {
            is_inside = contains(Region::of(parent.host, whole), region);
        }
        if (!is_inside) refuse_piece(number);
    }
    return *section.addresses;
}

UniqueData make_child(DataState& parent, AnyPiece piece, std::size_t number) {
    auto parts = (piece.addresses ? addresses_of_section : addresses_of_piece)(parent, piece, number);
    auto child = create_state(*parent.engine, std::move(piece.layout));
    child->set_host_parts(std::move(parts));
    child->root = parent.root;
    child->borrowed = parent.borrowed;
    if (parent.engine->tracer) trace_created(*child);
    return child;
}

} // namespace

std::vector<DataPointer> partition(const DataPointer& parent, std::vector<AnyPiece> pieces, Overlap overlap) {
    DataState& whole = state_of(parent.get());
    if (whole.origin == Origin::supplied) throw UsageError{"a copy that comes from elsewhere cannot be partitioned"};
    if (pieces.empty()) return {};
    auto made = std::make_unique<Partition>();
    made->parent = &whole;
    RegionIndex taken;
    std::size_t bytes = 0;
    for (AnyPiece& piece : pieces) {
        const std::size_t number = made->children.size();
        DataState& child = *made->children.emplace_back(make_child(whole, std::move(piece), number));
        child.read_only = whole.read_only || overlap == Overlap::read_only;
        child.extended().within = made.get();
        if (!child.read_only && overlap == Overlap::none && !taken.insert(child.host, false)) {
            throw UsageError{fmt::format("piece {} of the partition overlaps an earlier one", number)};
        }
        bytes += child.exact_bytes();
    }
    made->covers = overlap != Overlap::unchecked && bytes == whole.exact_bytes();
    {
        const std::scoped_lock lock{whole.root->lock};
        whole.extended().partitions.push_back(made.get());
    }
    // The children share one count, and keep their parent's handle until they are all gone.
    const std::shared_ptr<Partition> shared{made.release(), [parent](Partition* partition) { drop(partition); }};
    std::vector<DataPointer> children;
    children.reserve(shared->children.size());
    for (const auto& child : shared->children) children.emplace_back(shared, child.get());
    return children;
}

std::byte* host_address(const DataState* data, std::size_t part) {
    if (part >= layout_of(data).part_count()) throw UsageError{fmt::format("the data has no part {}", part)};
    return data->host.parts[part];
}

void make_current(Thread& thread, DataState& data, bool writable) {
    open_ancestors(thread, data, writable);
    settle_partitions(thread, data, writable ? State::closed : State::reading);
}

bool is_current(const DataState& data) {
    const Partition* above = within(data);
    return (!above || above->state != State::closed) && !writing_partition(data);
}

bool is_defined(const DataState& data) {
    if (data.footprint == 0) return true;
    const Partition* below = writing_partition(data);
    if (!below) return may_be_defined(data);
    return std::ranges::all_of(below->children, [](const auto& child) { return is_defined(*child); });
}

void PlannedWrites::add(const DataState& data) {
    whole_.insert(&data);
    for (const Partition* above = within(data); above; above = within(*above->parent)) in_part_.insert(above);
}

bool PlannedWrites::define(const DataState& data) const {
    if (whole_.contains(&data) || is_defined(data)) return true;
    for (const Partition* above = within(data); above; above = within(*above->parent)) {
        // Nothing is known of how two partitions overlap, so a write through one counts for all of another.
        const auto is_written = [&](const Partition* other) { return other != above && in_part_.contains(other); };
        if (whole_.contains(above->parent) || std::ranges::any_of(partitions_of(*above->parent), is_written))
            return true;
    }
    return std::ranges::any_of(partitions_of(data), [this](const Partition* below) {
        return in_part_.contains(below) &&
               std::ranges::all_of(below->children, [this](const auto& child) { return define(*child); });
    });
}

bool have_conflicting_views(std::span<const Operand> operands) {
    struct Visit {
        const Partition* through; ///< Null if the handle itself is the operand.
        bool mixed = false;
        bool written = false;
    };
    std::map<const DataState*, Visit> visits;
    for (const Operand operand : operands) {
        if (operand.mode() == Mode::scratch) continue;
        const Partition* through = nullptr;
        for (const DataState* data = operand.data(); data; data = through ? through->parent : nullptr) {
            Visit& visit = visits.try_emplace(data, Visit{through}).first->second;
            visit.mixed = visit.mixed || visit.through != through;
            visit.written = visit.written || operand.writes();
            if (visit.mixed && visit.written) return true;
            through = within(*data);
        }
    }
    return false;
}

} // namespace yoke::detail
