#include "runtime/devices/rescue.hpp"

#include "runtime/devices/flight.hpp"
#include "runtime/engine.hpp"
#include "runtime/handles/lifetime.hpp"
#include "runtime/replay/tape.hpp"
#include "runtime/tasks/steps.hpp"

#include <fmt/format.h>

#include <limits>

namespace yoke::detail {
namespace {

constexpr std::string_view no_other_worker = "no other worker can run it";

/// A stand-in's closure points to its task.
template <std::size_t Implementation>
void call_original(void* closure, const Binding* bindings, void* context) {
    Task& task = **static_cast<Task**>(closure);
    task.type->entries[Implementation].run(task.closure(), bindings, context);
}

constexpr auto original_calls = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{&call_original<I>...};
}(std::make_index_sequence<max_implementations>{});

UniqueData shadow_of(const DataState& data) {
    UniqueData shadow = create_state(*data.engine, data.layout);
    shadow->host = data.host;
    shadow->root = data.root;
    shadow->transient = data.transient;
    return shadow;
}

} // namespace

FailurePointer Rescue::give_up(const Task& task, std::string_view reason) const {
    const DeviceLost error{fmt::format("'{}' cannot go on: {}, and {}", task.codelet_name(),
                                       message_of(engine_->coherence->loss(device_->node)->info.error), reason)};
    return make_failure(std::make_exception_ptr(error), task.codelet_name(), device_->name);
}

/// A CPU if one will do, for a device's memory may be full of work that waits for this very task.
std::optional<WorkerId> Rescue::pick_worker(Task& task) {
    std::vector<WorkerId> capable;
    for (const WorkerInfo& worker : engine_->hardware.workers) {
        if (worker.is_device() && !capable.empty() && capable.front() < engine_->hardware.cpus) break;
        if (!engine_->coherence->is_lost(worker.node) && engine_->machine.can_run(yoke::Task{&task}, worker.id))
            capable.push_back(worker.id);
    }
    if (capable.empty()) return std::nullopt;
    return capable[turn_++ % capable.size()];
}

void Rescue::send(Task& task, WorkerId worker) {
    task.rare->skips_policy = true;
    engine_->hand_to(worker, task);
}

bool Rescue::divert(Task& task) {
    RareOptions& options = task.rare_options();
    if (options.failure) return false;
    if (task.role == Role::fetch) {
        options.failure = engine_->coherence->loss(device_->node);
        return false;
    }
    const std::optional<WorkerId> worker = pick_worker(task);
    if (!worker) {
        options.failure = give_up(task, no_other_worker);
        return false;
    }
    engine_->policy->take_back(task, device_->id);
    // A policy that does not ask `can_run` would send it here for ever.
    if (options.stands_in || std::exchange(options.was_diverted, true)) {
        send(task, *worker);
    } else {
        engine_->policy->push(task, std::nullopt);
    }
    return true;
}

void Rescue::refuse(Task& stand_in) const {
    if (engine_->coherence->is_lost(device_->node)) return; // it will be diverted
    const DeviceLost error{fmt::format("'{}' cannot go on: its device is lost, and the memory of {} is full of tasks "
                                       "that are waiting",
                                       stand_in.codelet_name(), device_->name)};
    stand_in.rare->failure = make_failure(std::make_exception_ptr(error), stand_in.codelet_name(), device_->name);
}

bool Rescue::advance(Thread& thread, std::vector<Coherence::Arrival>& arrivals) {
    if (stage_ == Stage::under_way) return false;
    Operation& kernel = *kernels_.front().kernel;
    if (stage_ == Stage::idle) {
        begin(thread, kernels_.front());
        return true;
    }
    shadows_.clear();
    kernels_.pop_front();
    stage_ = Stage::idle;
    if (outcome_) engine_->coherence->fail(kernel, std::exchange(outcome_, nullptr));
    kernel.is_rescued = true;
    const InsideTask inside{thread, device_->id};
    if (thread.probe) trace_kernel(thread, kernel, device_->id, nullptr, true);
    settle(thread, kernel, device_->id, arrivals);
    return true;
}

void Rescue::begin(Thread& thread, Stranded stranded) {
    Operation& kernel = *stranded.kernel;
    Task& task = *kernel.task;
    stage_ = Stage::under_way;
    if (kernel.failed) return end(nullptr);
    if (task.role == Role::fetch) return end(engine_->coherence->loss(device_->node));
    // One that was running on two devices when they were lost may well be the cause.
    if (stranded.was_called && !task.type->can_run_again()) return end(give_up(task, "it cannot be started again"));
    if (task.operand_count == max_operands) return end(give_up(task, "it has too many operands to be moved"));

    Task& start = create_step(thread, {}, [this, &task](Thread& runner, const FailurePointer& failure) {
        failure ? end(give_up(task, "its inputs are nowhere else")) : run_elsewhere(runner, task);
    });
    if (engine_->coherence->salvage_inputs(kernel, start)) thread.graph.seal(start);
}

void Rescue::run_elsewhere(Thread& thread, Task& task) {
    const std::optional<WorkerId> worker = pick_worker(task);
    if (!worker) return end(give_up(task, no_other_worker));
    std::map<const DataState*, DataState*> shadows;
    std::vector<Operand> operands;
    for (const Operand operand : task.operands()) {
        DataState*& shadow = shadows[operand.data()];
        if (!shadow) shadow = shadows_.emplace_back(shadow_of(*operand.data())).get();
        operands.emplace_back(shadow, operand.mode());
    }
    // Carries the outcome, even if the task writes nothing.
    operands.emplace_back(shadows_.emplace_back(create_state(*engine_, erase_layout(TokenLayout{}))).get(),
                          Mode::write);

    // Host writes, which bring the results there and drop every other copy.
    std::map<DataState*, Mode> modes;
    for (const Operand operand : operands) {
        Mode& mode = modes.try_emplace(operand.data(), Mode::write).first->second;
        if (operand.writes() && !operand.data()->transient) mode = Mode::read_write;
    }
    std::vector<Operand> results;
    results.reserve(modes.size());
    for (const auto& [shadow, mode] : modes) results.emplace_back(shadow, mode);
    Task& finish = create_step(thread, results, [this, results](Thread& /*runner*/, const FailurePointer& of_copy) {
        FailurePointer failure = shadows_.back()->poison.get();
        for (const Operand result : results) {
            if (!failure && result.reads()) failure = result.data()->poison.get();
        }
        end(failure ? failure : of_copy);
    });

    Task& stand_in = create_stand_in(thread, task, operands);
    thread.graph.connect(TaskRef::to(stand_in), finish);
    thread.graph.seal(finish);
    if (thread.probe) trace_stand_in(thread, stand_in, task);
    send(stand_in, *worker);
}

Task& Rescue::create_stand_in(Thread& thread, Task& task, std::span<const Operand> operands) {
    entries_.assign(task.type->entries.begin(), task.type->entries.end());
    for (std::size_t index = 0; index < entries_.size(); ++index) entries_[index].run = original_calls.at(index);
    stand_in_type_.entries = entries_;
    stand_in_type_.simply_cpu = task.type->simply_cpu;

    Task* original = &task;
    Task& stand_in = thread.graph.create(Role::body, stand_in_type_, static_cast<void*>(&original), operands);
    stand_in.name = task.name;
    stand_in.flops = task.flops;
    stand_in.priority = std::numeric_limits<std::int32_t>::max();
    stand_in.epoch = epoch_of(task);
    stand_in.set(Trait::copies, task.has(Trait::copies));
    stand_in.set(Trait::has_future, task.has(Trait::has_future));
    RareOptions& options = stand_in.rare_options();
    options.stands_in = true;
    if (const RareOptions* given = task.rare.get()) {
        options.worker = given->worker;
        options.kind = given->kind;
        options.allowed = given->allowed;
        options.cancel_on = given->cancel_on;
        options.cores = given->cores;
        options.retries = given->retries - given->failed_attempts;
    }
    return stand_in;
}

void Rescue::end(FailurePointer failure) {
    outcome_ = std::move(failure);
    stage_ = Stage::over;
    engine_->wake(device_->id);
}

} // namespace yoke::detail
