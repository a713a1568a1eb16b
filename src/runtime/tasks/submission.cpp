#include "runtime/tasks/submission.hpp"

#include "runtime/engine.hpp"
#include "runtime/replay/recorder.hpp"
#include "runtime/tasks/bundles.hpp"
#include "runtime/tasks/dispatch.hpp"
#include "runtime/tasks/linking.hpp"
#include "runtime/tasks/retry.hpp"
#include "runtime/tasks/tags.hpp"

#include <fmt/format.h>

namespace yoke::detail {
namespace {

void check_and_link(Thread& thread, Task& task, std::span<const Operand> operands) {
    if (operands.size() >= SharedReads::shortest && thread.shared_reads.check_and_link(thread, task, operands)) return;
    {
        const FamilyLocks locks{thread, operands};
        check_accesses(task.codelet_name(), locks.sorted());
        link(thread, task, operands);
    }
    thread.engine.policy->announce(task, thread.graph.predecessors());
}

/// Runs `prepare`, which links the task last of all, and discards the task if that throws.
void prepare_or_discard(Thread& thread, Task& task, const auto& prepare) {
    try {
        prepare();
    } catch (...) {
        discard(thread, task);
        throw;
    }
}

void set_going(Thread& thread, Task& task) {
    thread.graph.seal(task);
    drain(thread);
    respect_window(thread);
}

void check_inline(const Submission& submission) {
    const auto needs_worker = [](Operand operand) { return operand.mode() > Mode::read_write; };
    if (submission.type->entries.empty() || submission.type->entries.front().kind != cpu::kind) {
        throw UsageError{"the first implementation of an Inline task must be for CPUs"};
    }
    if (std::ranges::any_of(submission.operands, needs_worker) ||
        (submission.rare && (submission.rare->bundle || submission.rare->cores > 0))) {
        throw UsageError{
            "an Inline task has no worker, so it cannot commute, reduce, or have scratch, Cores or InBundle"};
    }
}

constexpr const char* tied_task = "a task with a future, a tag or a bundle";

/// A future is a token that the task writes. The submission then refers to the thread's list, until the task is made.
void add_future(Thread& thread, Submission& submission) {
    refuse_while_recording(tied_task);
    auto& operands = thread.operands_with_future;
    operands.assign(submission.operands.begin(), submission.operands.end());
    operands.emplace_back(submission.future, Mode::write);
    submission.operands = operands;
}

/// `After` and tags are tokens too, and become operands behind those that the body sees.
void submit_with_ties(Thread& thread, Submission& submission) {
    refuse_while_recording(tied_task);
    Engine& engine = thread.engine;
    RareOptions& options = *submission.rare;
    const std::shared_ptr<TagState> tag = std::move(options.signals);
    const std::shared_ptr<BundleState> bundle = std::move(options.bundle);
    std::optional<TagState::Claim> claim;
    if (tag) claim.emplace(*tag, options.after);

    std::vector<Operand> operands;
    operands.reserve(submission.operands.size() + options.after.size() + 1); // and a tag's token
    operands.assign(submission.operands.begin(), submission.operands.end());
    for (const DataPointer& token : options.after) operands.emplace_back(token.get(), Mode::read);
    const std::size_t linked = operands.size();
    if (claim) operands.push_back(claim->operand());

    Task& task = create_task(thread, submission, operands);
    prepare_or_discard(thread, task, [&] {
        if (task.role == Role::body) {
            engine.machine.consult_options(task);
            engine.machine.check_runnable(task);
        }
        const auto link_task = [&] { check_and_link(thread, task, std::span{operands}.first(linked)); };
        bundle ? bundle->insert(thread, task, link_task) : link_task();
    });
    if (claim) claim->fulfil(thread, task);
    set_going(thread, task);
}

void submit_with_options(Thread& thread, Submission& submission) {
    check_retry(submission);
    const RareOptions& options = *submission.rare;
    if (options.signals || options.bundle || !options.after.empty()) return submit_with_ties(thread, submission);
    Task& task = create_task(thread, submission, submission.operands);
    if (task.role == Role::body) prepare_or_discard(thread, task, [&] { thread.engine.machine.consult_options(task); });
    submit_task(thread, task);
}

} // namespace

DataState& own(const Engine& engine, DataState* data) {
    if (data && data->engine == &engine) return *data;
    state_of(data);
    throw UsageError{"the handle belongs to another runtime"};
}

Task& create_task(Thread& thread, Submission& submission, std::span<const Operand> operands) {
    if (operands.size() > max_operands) {
        throw UsageError{fmt::format("{} operands are more than the limit of {}", operands.size(), max_operands)};
    }
    const auto bit = [](Mode mode) { return 1U << static_cast<unsigned>(mode); };
    unsigned modes = 0;
    for (const Operand operand : operands) {
        own(thread.engine, operand.data());
        modes |= bit(operand.mode());
    }
    const Role role = submission.is_inline ? Role::inline_body : Role::body;
    Task& task = thread.graph.create(role, *submission.type, submission.closure, operands);
    task.name = submission.name;
    task.priority = submission.priority;
    task.flops = submission.flops;
    task.epoch = thread.engine.failures.epoch();
    if (submission.future) task.set(Trait::has_future);
    if (submission.rare) task.rare = std::move(submission.rare);
    if ((modes & bit(Mode::commute)) != 0) task.set(Trait::commutes);
    if ((modes & (bit(Mode::reduce) | bit(Mode::scratch))) != 0) task.set(Trait::needs_copies);
    return task;
}

void submit_task(Thread& thread, Task& task) {
    submit_task(thread, task, task.operands());
}

void submit_task(Thread& thread, Task& task, std::span<const Operand> linked) {
    Recorder* recorder = Recorder::current();
    prepare_or_discard(thread, task, [&] {
        if (task.role == Role::body && !thread.engine.machine.suits_every_cpu(task))
            thread.engine.machine.check_runnable(task);
        recorder ? recorder->add(thread, task) : check_and_link(thread, task, linked);
    });
    if (!recorder) set_going(thread, task);
}

void discard(Thread& thread, Task& task) {
    {
        const InsideTask inside{thread};
        Graph::destroy_closure(task);
        thread.graph.recycle(task);
    }
    thread.engine.quiescence.check();
}

void submit(Engine& engine, Submission& submission) {
    Thread& thread = engine.threads.current();
    if (submission.is_inline) check_inline(submission);
    if (submission.future) add_future(thread, submission);
    if (submission.rare) return submit_with_options(thread, submission);
    submit_task(thread, create_task(thread, submission, submission.operands));
}

} // namespace yoke::detail
