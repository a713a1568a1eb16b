#include "runtime/replay/recorder.hpp"

#include "runtime/engine.hpp"
#include "runtime/tasks/linking.hpp"

#include <yoke/recording.hpp>

#include <fmt/format.h>

namespace yoke::detail {

__thread Recorder* active_recorder __attribute__((tls_model("initial-exec"))) = nullptr;

void hold_for_recording(const DataPointer& data) {
    if (Recorder* recorder = Recorder::current()) recorder->hold(data);
}

const void* bind_parameter(std::shared_ptr<const void> value, std::shared_ptr<void> cell, std::size_t bytes) {
    Recorder* recorder = Recorder::current();
    return recorder ? recorder->bind({std::move(value), std::move(cell), bytes}) : nullptr;
}

void refuse_while_recording(std::string_view what) {
    if (Recorder::current()) throw UsageError{fmt::format("{} cannot be recorded", what)};
}

Recorder::Recorder(Thread& thread, const DataPointer& turn)
    : thread_{&thread}, depth_{thread.depth}, tape_{std::make_shared<Tape>(thread.engine.shared_from_this(), *turn)} {
    if (current()) throw UsageError{"a recording is already under way on this thread"};
    hold(turn);
    active_recorder = this;
}

const void* Recorder::bind(Tape::Cell cell) {
    next_varies_ = true;
    const auto known = std::ranges::find(tape_->cells, cell.source, &Tape::Cell::source);
    return (known != tape_->cells.end() ? *known : tape_->cells.emplace_back(std::move(cell))).value.get();
}

void Recorder::check(Thread& thread, Task& task) const {
    if (&thread != thread_) throw UsageError{"a task of another runtime cannot be recorded"};
    if (!task.type->repeatable) {
        throw UsageError{fmt::format("'{}' cannot be recorded: its body could use up an argument that is not "
                                     "trivially copyable, so capture that instead",
                                     task.codelet_name())};
    }
    const FamilyLocks locks{thread, task.operands()};
    check_accesses(task.codelet_name(), locks.sorted(), Contents::unknown);
}

void Recorder::add(Thread& thread, Task& task) {
    check(thread, task);
    // The order of the recording is one that commuting tasks may run in.
    task.set(Trait::commutes, false);
    for (Operand& operand : task.operands()) {
        if (operand.mode() == Mode::commute) operand = {operand.data(), Mode::read_write};
    }
    if (needs_step_before(task)) end_stretch();
    if (!stretch_) stretch_ = &tape_->stretches.emplace_back();

    for (const Operand operand : task.operands()) use(task, operand);
    std::vector<std::uint32_t> predecessors;
    for (const Task* earlier : task.role == Role::body ? thread.graph.predecessors() : std::span<Task*>{}) {
        predecessors.push_back(positions_.at(earlier));
    }
    std::ranges::sort(predecessors);
    predecessors.erase(std::unique(predecessors.begin(), predecessors.end()), predecessors.end());

    positions_.emplace(&task, stretch_->members.size());
    stretch_->members.push_back({&task, std::move(predecessors), std::exchange(next_varies_, false)});
    task.set(Trait::recorded);
    thread.graph.count_done(task);
    thread.engine.quiescence.check();
}

void Recorder::Family::add(Operand operand) {
    mixes_levels = mixes_levels || partition_of(operand) != level;
    written = written || operand.writes();
}

bool Recorder::needs_step_before(Task& task) const {
    std::unordered_map<const DataState*, Family> changed;
    return std::ranges::any_of(task.operands(), [&](Operand operand) {
        if (const auto use = uses_.find(operand.data()); use != uses_.end()) {
            if (!go_together(stretch_->operands[use->second.position].mode(), operand.mode())) return true;
        }
        const auto known = families_.find(operand.data()->root);
        if (known == families_.end()) return false;
        Family& family = changed.insert(*known).first->second;
        family.add(operand);
        return family.mixes_levels && family.written;
    });
}

void Recorder::use(Task& task, Operand operand) {
    families_.try_emplace(operand.data()->root, Family{partition_of(operand)}).first->second.add(operand);
    const auto [found, is_first] = uses_.try_emplace(operand.data(), Use{{}, stretch_->operands.size(), &task});
    if (is_first) stretch_->operands.push_back(operand);

    // What the stretch has written, it does not need from before. One task's reads come before its writes.
    Operand& merged = stretch_->operands[found->second.position];
    const bool reads_old = merged.reads() || (operand.reads() && found->second.first_user == &task);
    if (reads_old && (merged.writes() || operand.writes())) merged = {operand.data(), Mode::read_write};
    if (operand.mode() != Mode::scratch) found->second.history.add(thread_->graph, task, operand.mode());
}

void Recorder::end_stretch() {
    if (stretch_) tape_->complete(*thread_, *std::exchange(stretch_, nullptr));
    uses_.clear();
    families_.clear();
    positions_.clear();
}

std::shared_ptr<Tape> Recorder::finish() {
    end_stretch();
    return tape_;
}

std::vector<DataPointer> Recorder::handles() const {
    std::vector<DataPointer> handles;
    for (const auto& [state, handle] : handles_) handles.push_back(handle);
    return handles;
}

} // namespace yoke::detail
