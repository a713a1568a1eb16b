#include "runtime/tasks/execution.hpp"

#include "runtime/engine.hpp"
#include "runtime/handles/reduction.hpp"
#include "runtime/replay/tape.hpp"
#include "runtime/tasks/dispatch.hpp"
#include "runtime/tasks/retry.hpp"

#include <fmt/format.h>

namespace yoke::detail {
namespace {

/// Why the task must not run, if there is a reason.
FailurePointer impediment(const Thread& thread, Task& task) {
    for (const Operand operand : task.operands()) {
        if (operand.data()->poison.is_set() && operand.reads()) return operand.data()->poison.get();
    }
    if (!task.rare && !task.has(Trait::has_future)) return nullptr;
    return task.rare && task.rare->failure ? task.rare->failure : cancellation(thread, task);
}

/// Chooses among several implementations, and times the run if a later choice or placement could use that.
void call_with_model(Engine& engine, Task& task, WorkerId worker, const Binding* bindings, void* context) {
    const MachineView::Plan plan = engine.machine.plan(task, worker);
    const Entry& entry = task.type->entries[plan.implementation];
    if (const VirtualTime* virtual_time = engine.hardware.virtual_time) {
        if (virtual_time->computes()) entry.run(task.closure(), bindings, context);
        return engine.costs.learn(*plan.timing, worker, virtual_time->cpu_seconds(task));
    }
    if (!plan.timing->wants_sample(engine.threads.current().untimed_seconds))
        return entry.run(task.closure(), bindings, context);
    const auto start = Clock::now();
    entry.run(task.closure(), bindings, context);
    engine.costs.learn(*plan.timing, worker, std::chrono::duration<double>{Clock::now() - start}.count());
}

void call(Engine& engine, Task& task, std::optional<WorkerId> worker, void* context) {
    const std::span<const Operand> operands = task.operands();
    std::array<Binding, 64> few;
    std::vector<Binding> many(operands.size() > few.size() ? operands.size() : 0);
    Binding* bindings = many.empty() ? few.data() : many.data();
    std::ranges::transform(operands, bindings, [](Operand operand) { return operand.data()->host; });

    if (worker && (task.has(Trait::costed) || !task.type->simply_cpu || engine.hardware.virtual_time)) {
        call_with_model(engine, task, *worker, bindings, context);
    } else {
        task.type->entries.front().run(task.closure(), bindings, context);
    }
}

/// Keeps the operands in RAM during the call, under a limit on host memory.
void call_paged(Thread& thread, Task& task, std::optional<WorkerId> worker, void* context) {
    Pager& pager = *thread.engine.host_memory.pager();
    Pager::Pin pin;
    for (const Operand operand : task.operands()) {
        if (operand.data()->is_paged()) pager.add(pin, operand.data()->host);
    }
    // The pin of an outer task, or of one that has left its seat, may not end while this one waits.
    pager.hold(pin, worker && thread.depth == 1 && !thread.engine.substitutes.is_any_task_away());
    if (thread.probe) trace_host_memory(thread.engine);
    call(thread.engine, task, worker, context);
}

} // namespace

FailurePointer caught_failure(const Thread& thread, const Task& task) {
    return make_failure(std::current_exception(), task.codelet_name(), thread.engine.place_of(thread));
}

FailurePointer cancellation(const Thread& thread, Task& task) {
    const auto is_cancelled = [](Operand operand) { return operand.writes() && operand.data()->cancelled; };
    const bool by_future = task.has(Trait::has_future) && std::ranges::any_of(task.operands(), is_cancelled);
    const bool by_option = task.rare && std::ranges::any_of(task.rare->cancel_on, &std::stop_token::stop_requested);
    if (!by_future && !by_option) return nullptr;
    return make_failure(std::make_exception_ptr(Cancelled{fmt::format("'{}' was cancelled", task.codelet_name())}),
                        task.codelet_name(), thread.engine.place_of(thread));
}

FailurePointer announce(const Thread& thread, Task& task, FailurePointer failure) {
    const auto notify = [&](const auto& callback) {
        try {
            callback(failure ? failure->info.error : nullptr);
        } catch (...) {
            if (!failure) failure = caught_failure(thread, task);
        }
    };
    if (task.rare && task.rare->on_done) notify(task.rare->on_done);
    if (task.type->done) notify([&](const std::exception_ptr& error) { task.type->done(task.closure(), error); });
    return failure;
}

bool prepare(Thread& thread, Task& task, WorkerId worker) {
    if (thread.engine.has_devices()) {
        task.seat = static_cast<std::uint16_t>(worker);
        if (!arrive_on_host(thread.engine, task)) return false;
    }
    if (!task.has(Trait::needs_copies)) return true;
    borrow_private_copies(thread, task, worker);
    // If it got no copy it poisons the original, which a device that is still writing that would undo.
    return !(task.rare && task.rare->failure) || arrive_on_host(thread.engine, task);
}

void execute(Thread& thread, Task& task) {
    Engine& engine = thread.engine;
    const std::optional<WorkerId> seat = thread.seat; // GCC builds a new optional in memory, and stalls on reading it
    const WorkerId worker = *seat;
    if (!prepare(thread, task, worker)) return;
    if (task.rare && task.rare->cores != 0) {
        if (!engine.teams.lead(thread, task)) engine.hand_to(worker, task);
        return;
    }
    run_body(thread, task, seat, nullptr);
    if (thread.seat) return;
    // The task that has the seat may be waiting for what follows this one.
    drain_now(thread);
    engine.quiescence.check();
    engine.substitutes.reclaim_seat(thread);
}

void run_body(Thread& thread, Task& task, std::optional<WorkerId> worker, void* context) {
    Engine& engine = thread.engine;
    const InsideTask inside{thread, worker, &task};
    FailurePointer failure = impediment(thread, task);
    const bool runs = !failure;
    const std::int64_t start = thread.probe ? trace_start(thread, task) : 0;
    if (runs) {
        if (worker) engine.tasks_run[*worker].add();
        if (task.rare && task.rare->worker) inside.rely_on_worker_from_start();
        try {
            const auto attempt = [&] {
                engine.host_memory.pager() ? call_paged(thread, task, worker, context)
                                           : call(engine, task, worker, context);
            };
            const bool may_retry = task.rare && task.rare->may_retry();
            may_retry ? call_with_retries(thread, task, attempt) : attempt();
            inside.check_reliance();
        } catch (...) {
            failure = caught_failure(thread, task);
        }
    }
    if (task.rare || task.type->done) failure = announce(thread, task, std::move(failure));
    if (thread.probe) trace_end(thread, task, start, runs, failure);
    if (failure) engine.failures.report(failure, epoch_of(task));
    for (const Operand operand : task.operands()) {
        if (operand.writes()) operand.data()->poison.set(failure);
    }
    failure.reset(); // before anyone who waits for the task can see it end
    if (worker && engine.policy->traits().calls_finished)
        engine.policy->finished(task, *worker, thread.seat ? PolicyHost::Turn::own : PolicyHost::Turn::lost);
    finish(thread, task, worker);
}

} // namespace yoke::detail
