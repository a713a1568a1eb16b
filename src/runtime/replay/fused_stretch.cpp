#include "runtime/replay/fused_stretch.hpp"

#include "runtime/engine.hpp"
#include "runtime/tasks/steps.hpp"
#include "runtime/tasks/submission.hpp"

#include <cmath>
#include <unordered_map>

namespace yoke::detail {
namespace {

bool needs_own_life(const Stretch::Member& member) {
    const Task& task = *member.task;
    return task.role != Role::body || task.has(Trait::copies) || task.has(Trait::needs_copies) || task.type->done ||
           (task.rare && (task.rare->on_done || task.rare->retries > 0 || !task.rare->cancel_on.empty()));
}

/// Infinite if the worker cannot run them all.
double seconds_on(const Engine& engine, const Stretch& stretch, WorkerId worker) {
    double seconds = 0;
    for (const Stretch::Member& member : stretch.members) {
        const yoke::Task task{member.task};
        if (!engine.machine.can_run(task, worker)) return HUGE_VAL;
        seconds += engine.machine.run_time(task, worker);
    }
    return seconds;
}

/// With room to spare, so that one replay's data does not drive out everything else.
bool fits_together(const Stretch& stretch, const WorkerInfo& device) {
    std::size_t bytes = 0;
    for (const Operand operand : stretch.operands) bytes += operand.data()->footprint_with(device.granule);
    return bytes <= device.memory / 2;
}

/// A task's type outlives its closure, and so cannot belong to the tape.
template <class Action>
const TaskType& type_for(Kind kind) {
    struct Type {
        Entry entry;
        TaskType value = InternalType<Action>::value;
    };
    static std::mutex mutex;
    static auto& types = *new std::map<std::string_view, Type>; // a static runtime may replay as the process exits
    const std::scoped_lock lock{mutex};
    const auto [found, is_new] = types.try_emplace(kind.name(), Type{{kind, &InternalType<Action>::run}});
    Type& type = found->second;
    if (is_new) {
        type.value.entries = {&type.entry, 1};
        type.value.simply_cpu = false;
    }
    return type.value;
}

} // namespace

Name replay_name() {
    static const Name name{"replay"};
    return name;
}

std::shared_ptr<FusedStretch> FusedStretch::if_worthwhile(Engine& engine, const Stretch& stretch) {
    if (engine.hardware.only_keeps_time() || stretch.operands.size() > max_operands ||
        std::ranges::any_of(stretch.members, needs_own_life)) {
        return nullptr;
    }
    std::multimap<double, WorkerId> offers;
    for (const WorkerInfo& device : engine.hardware.device_workers()) {
        const double seconds = fits_together(stretch, device) ? seconds_on(engine, stretch, device.id) : HUGE_VAL;
        if (std::isfinite(seconds)) offers.emplace(seconds, device.id);
    }
    if (offers.empty()) return nullptr;

    const auto [seconds, worker] = *offers.begin();
    constexpr double worth_spreading = 50e-6;
    if (offers.size() > 1 && seconds > worth_spreading * static_cast<double>(stretch.members.size())) return nullptr;
    if (const WorkerId cpus = engine.hardware.cpus; cpus > 0 && seconds_on(engine, stretch, 0) / cpus < seconds)
        return nullptr;
    return std::make_shared<FusedStretch>(engine, stretch, worker);
}

FusedStretch::FusedStretch(Engine& engine, const Stretch& stretch, WorkerId worker)
    : engine_{&engine}, stretch_{&stretch}, worker_{worker} {
    std::unordered_map<const DataState*, std::uint16_t> positions;
    for (const Operand operand : stretch.operands) positions.emplace(operand.data(), positions.size());
    for (const Stretch::Member& member : stretch.members) {
        Task& task = *member.task;
        Call& call = calls_.emplace_back(Call{&task.type->entries[engine.machine.plan(task, worker).implementation]});
        for (const Operand operand : task.operands()) call.operands.push_back(positions.at(operand.data()));
        flops_ += task.flops + 1; // the cost model tells stretches apart by it
    }
}

bool FusedStretch::has_lost_its_device() const {
    return engine_->coherence->is_lost(engine_->worker(worker_).node);
}

void FusedStretch::submit(Thread& thread, std::shared_ptr<Tape> tape, const Tape::Values& values) {
    auto body = [this, tape = std::move(tape), values](const Binding* bindings, void* context) {
        tape->set_cells(values);
        play(bindings, context);
    };
    Submission submission{.type = &type_for<decltype(body)>(engine_->worker(worker_).runs),
                          .closure = &body,
                          .name = &replay_name().text(),
                          .priority = stretch_->members.front().task->priority,
                          .flops = flops_};
    submission.set(OnWorker{worker_});
    submission.rare->stands_for = size();
    submit_task(thread, create_task(thread, submission, stretch_->operands));
}

void FusedStretch::play(const Binding* bindings, void* context) {
    notice_moves(bindings);
    bindings_ = bindings;
    engine_->hardware.device(engine_->worker(worker_)).play(*this, context);
}

void FusedStretch::notice_moves(const Binding* bindings) {
    std::size_t next = 0;
    for (const Binding& binding : std::span{bindings, stretch_->operands.size()}) {
        for (std::byte* address : std::span{binding.parts, binding.layout->part_count()}) {
            if (next == addresses_.size()) addresses_.push_back(address);
            if (std::exchange(addresses_[next++], address) != address) prepared.reset();
        }
    }
}

void FusedStretch::run(std::size_t index, void* context) {
    const Call& call = calls_[index];
    call_bindings_.clear();
    for (const std::uint16_t position : call.operands) call_bindings_.push_back(bindings_[position]);
    call.implementation->run(stretch_->members[index].task->closure(), call_bindings_.data(), context);
}

} // namespace yoke::detail
