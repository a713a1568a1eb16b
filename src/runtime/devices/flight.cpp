#include "runtime/devices/flight.hpp"

#include "runtime/engine.hpp"
#include "runtime/replay/tape.hpp"
#include "runtime/tasks/dispatch.hpp"
#include "runtime/tasks/execution.hpp"
#include "runtime/tasks/retry.hpp"

namespace yoke::detail {

void Flight::start(Queue& queue) {
    const Task& task = *kernel_->task;
    if (task.role == Role::fetch || kernel_->failed || engine_->coherence->is_lost(kernel_->device)) return;
    was_started_ = true;
    if (engine_->tracer) timer_ = time_next_work(queue);
    if (!task.has(Trait::copies)) return queue.launch(*this);
    ran_ = true;
    for_each_copy(Direction::local, kernel_->bindings[1], kernel_->bindings[0],
                  [&](const Copy& piece) { queue.copy(piece); });
}

void Flight::run(void* context) noexcept {
    // On a backend that runs bodies later, a predecessor may have failed since the launch.
    if (kernel_->failed) return;
    Task& task = *kernel_->task;
    Thread& thread = engine_->threads.current();
    const InsideTask inside{thread, worker_};
    if (const FailurePointer cancelled = cancellation(thread, task))
        return engine_->coherence->fail(*kernel_, cancelled);
    ran_ = true;
    if (thread.probe) annotate_start(thread, task);
    try {
        task.type->entries[kernel_->implementation].run(task.closure(), kernel_->bindings.data(), context);
    } catch (...) {
        fail(std::current_exception());
    }
    if (thread.probe) annotate_end(thread);
}

void Flight::fail(std::exception_ptr error) noexcept {
    engine_->coherence->fault(
        *kernel_, make_failure(std::move(error), kernel_->task->codelet_name(), engine_->worker(worker_).name));
}

void Flight::land(Thread& thread, std::vector<Coherence::Arrival>& arrivals) {
    const Coherence& coherence = *engine_->coherence;
    const Task& task = *kernel_->task;
    const InsideTask inside{thread, worker_};
    const auto verify = [&](const auto& check) {
        try {
            if (!kernel_->failed && !coherence.is_lost(kernel_->device)) check();
        } catch (...) {
            fail(std::current_exception());
        }
    };
    if (timer_) verify([this] { check_timed_work(*timer_); });
    std::ranges::for_each(std::exchange(checks_, {}), verify);
    if (coherence.is_lost(kernel_->device)) return engine_->devices[kernel_->device - 1]->rescue().add(*kernel_, ran_);
    if (kernel_->is_tentative && kernel_->failed && was_started_) return retry(*engine_, *kernel_, worker_);
    if (ran_) engine_->tasks_run[worker_].add(task.rare ? task.rare->stands_for : 1);
    if (thread.probe) trace_kernel(thread, *kernel_, worker_, timer_, ran_);
    settle(thread, *kernel_, worker_, arrivals);
}

void settle(Thread& thread, Operation& kernel, WorkerId worker, std::vector<Coherence::Arrival>& arrivals) {
    Engine& engine = thread.engine;
    Coherence& coherence = *engine.coherence;
    Task& task = *kernel.task;
    if (const FailurePointer failure = announce(thread, task, coherence.failure_of(kernel))) {
        coherence.fail(kernel, failure);
        const bool is_hint = task.role == Role::fetch && task.operands().front().data()->home != kernel.device;
        if (!is_hint) engine.failures.report(failure, epoch_of(task));
    }
    if (task.role == Role::body) engine.policy->finished(task, worker);
    if (!task.has(Trait::recorded)) {
        const Finishing finishing{thread};
        Graph::destroy_closure(task);
    }
    const bool holds_successors = kernel.is_tentative;
    coherence.retire(kernel, arrivals);
    if (holds_successors) release(thread, task, worker);
    conclude(thread, task);
}

} // namespace yoke::detail
