#include "runtime/handles/reduction.hpp"

#include "data/private_copies.hpp"
#include "runtime/engine.hpp"
#include "runtime/handles/lifetime.hpp"
#include "runtime/tasks/dispatch.hpp"
#include "runtime/tasks/execution.hpp"
#include "runtime/tasks/linking.hpp"
#include "runtime/tasks/steps.hpp"
#include "runtime/tasks/submission.hpp"

namespace yoke::detail {
namespace {

/// A task, not yet linked, that combines `from` into `into`.
Task& create_combine(Thread& thread, const ReductionMethods& methods, Operand into, Operand from) {
    static const Name unnamed{"reduction"};
    Task* task = nullptr;
    methods.combiner([&](Submission& submission) {
        if (!submission.name) submission.set(unnamed);
        task = &create_task(thread, submission, std::array{into, from});
    });
    task->epoch = 0; // a failure that it passes on is not news
    return *task;
}

/// Combines the copies pairwise, as a tree, and the result into the data. `end` follows the last of these tasks.
/// They stand in the place that `close_reduction` reserved in the data's history, so they do not join it themselves.
void combine_all(Thread& thread, DataState& data, std::span<DataState* const> copies, Task& end) {
    const ReductionMethods& methods = data.extras->reduction_copies->methods;
    for (std::size_t stride = 1; stride < copies.size(); stride *= 2) {
        for (std::size_t index = 0; index + stride < copies.size(); index += 2 * stride) {
            Task& task = create_combine(thread, methods, {copies[index], Mode::read_write},
                                        {copies[index + stride], Mode::read});
            link(thread, task, task.operands());
            if (thread.probe) trace_combining(thread, task, end, false);
            thread.engine.policy->announce(task, thread.graph.predecessors());
            thread.graph.seal(task);
        }
    }
    Task& last = create_combine(thread, methods, {&data, Mode::read_write}, {copies.front(), Mode::read});
    link(thread, last, last.operands().subspan(1));
    thread.graph.connect_late(TaskRef::to(last), end);
    if (thread.probe) trace_combining(thread, last, end, true);
    thread.engine.policy->announce(last, thread.graph.predecessors());
    thread.graph.seal(last);
}

DataState& make_copy(Thread& thread, const Task& task, const DataState& original, PrivateCopies& lender) {
    DataState& copy = create_copy(original);
    copy.extended().lender = &lender;
    copy.transient = !lender.methods.identity;
    try {
        if (!copy.transient) lender.methods.identity(copy.host);
    } catch (...) {
        copy.poison.set(caught_failure(thread, task));
    }
    return copy;
}

} // namespace

void set_reduction(Thread& thread, DataState& data, ReductionMethods methods) {
    Engine& engine = thread.engine;
    // The largest combining task has two copies as its operands.
    Task& trial = create_combine(thread, methods, {&data, Mode::scratch}, {&data, Mode::scratch});
    try {
        engine.machine.check_runnable(trial);
    } catch (...) {
        discard(thread, trial);
        throw;
    }
    discard(thread, trial);

    {
        const std::scoped_lock lock{data.root->lock};
        auto& copies = data.extended().reduction_copies;
        if (!copies) {
            copies = std::make_unique<PrivateCopies>(engine.hardware.workers.size());
            copies->methods = std::move(methods);
            return;
        }
        // Earlier tasks may still need the old methods.
        Task& change = create_step(
            thread, {},
            [&lender = *copies, methods = std::move(methods)](
                Thread& /*runner*/, const FailurePointer& /*failure*/) mutable { std::swap(lender.methods, methods); });
        record(thread, data, change, Mode::write);
        thread.graph.seal(change);
    }
    drain(thread);
}

void open_reduction(Thread& thread, DataState& data) {
    if (!data.written) {
        const Operand operand{&data, Mode::write};
        Task& fill =
            create_internal(thread, Role::inline_body, {&operand, 1},
                            [&lender = *data.extras->reduction_copies](const Binding* bindings, void* /*context*/) {
                                lender.methods.identity(*bindings);
                            });
        record(thread, data, fill, Mode::write);
        thread.graph.seal(fill);
        data.written = true;
    }
    if (!data.extras->reducing) data.extras->reducing = true; // workers read this cache line
}

void close_reduction(Thread& thread, DataState& data) {
    data.extras->reducing = false;
    if (thread.engine.is_stopped()) return; // nothing could read the result
    // Which workers have copies is known only once the reducing tasks have run, so the tree is planned then.
    Task& end = thread.graph.create_join();
    Task& planner = create_step(thread, {}, [&data, &end](Thread& runner, const FailurePointer& /*failure*/) {
        const std::vector<DataState*> copies = data.extras->reduction_copies->take_all();
        try {
            if (!copies.empty()) combine_all(runner, data, copies, end);
        } catch (...) {
            const FailurePointer failure =
                make_failure(std::current_exception(), "reduction", runner.engine.place_of(runner));
            runner.engine.failures.report(failure, 0);
            data.poison.set(failure);
        }
        for (DataState* copy : copies) release_data(runner, *copy);
        runner.graph.unblock(end);
    });
    data.history.add(thread.graph, planner, Mode::write);
    data.history.add(thread.graph, end, Mode::write);
    if (thread.probe) trace_reduction_end(thread, end, data);
    Graph::block(end);
    thread.graph.seal(end);
    thread.graph.seal(planner);
}

void borrow_private_copies(Thread& thread, Task& task, WorkerId worker) {
    task.set(Trait::needs_copies, false);
    task.set(Trait::has_copies);
    for (Operand& operand : task.operands()) {
        const bool reduces = operand.mode() == Mode::reduce;
        if (!reduces && operand.mode() != Mode::scratch) continue;
        const DataState& original = *operand.data();
        PrivateCopies& lender = *(reduces ? original.extras->reduction_copies : original.extras->scratch_copies);
        DataState* copy = lender.borrow(worker);
        if (!copy) {
            const InsideTask inside{thread, worker};
            try {
                copy = &make_copy(thread, task, original, lender);
            } catch (...) {
                task.rare_options().failure = caught_failure(thread, task);
                if (reduces) operand = {operand.data(), Mode::write}; // it can only poison the original now
                continue;
            }
        }
        operand = {copy, reduces ? Mode::read_write : Mode::scratch};
    }
}

void return_private_copies(Task& task, WorkerId worker) {
    task.set(Trait::has_copies, false);
    for (const Operand operand : task.operands()) {
        DataState& data = *operand.data();
        if (data.host.packed) data.extras->lender->give_back(worker, data); // only such copies are packed on the host
    }
}

} // namespace yoke::detail
