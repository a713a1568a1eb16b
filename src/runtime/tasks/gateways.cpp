#include "runtime/tasks/gateways.hpp"

#include "runtime/engine.hpp"
#include "runtime/handles/lifetime.hpp"
#include "runtime/replay/recorder.hpp"
#include "runtime/tasks/dispatch.hpp"
#include "runtime/tasks/execution.hpp"
#include "runtime/tasks/linking.hpp"
#include "runtime/tasks/steps.hpp"
#include "runtime/tasks/submission.hpp"

#include <yoke/gateway.hpp>

namespace yoke {
namespace detail {
namespace {

struct LoanClosure {
    Loan* loan; ///< Null once it has ended.
    const std::shared_ptr<std::pmr::memory_resource>* buffers;
    void operator()(const Binding* /*bindings*/, void* /*context*/) const {}
};

LoanClosure& loan_closure(Task& task) {
    return *static_cast<LoanClosure*>(task.closure());
}

DataState& lent_data(Task& task) {
    return *task.operands().front().data();
}

NodeSet nodes_of_kind(const Engine& engine, Kind kind) {
    NodeSet nodes = 0;
    for (const WorkerInfo& worker : engine.hardware.device_workers()) {
        if (worker.kind == kind) nodes |= only(worker.node);
    }
    return nodes;
}

void supply_memory(Task& task, const std::shared_ptr<std::pmr::memory_resource>& source) {
    DataState& data = lent_data(task);
    if (data.origin != Origin::supplied || data.first_part) return;
    data.place_in(data.engine->host_memory.allocate_from(source, data.host_bytes()));
    if (data.engine->tracer) trace_host_memory(*data.engine);
}

void supply_memory(Task& task) {
    supply_memory(task, *loan_closure(task).buffers);
}

void finish_loan(Thread& thread, Task& task) {
    const InsideTask inside{thread};
    FailurePointer failure = task.rare ? announce(thread, task, task.rare->failure) : nullptr;
    if (thread.probe) trace_released(thread, task, failure);
    if (failure) thread.engine.failures.report(failure, task.epoch);
    if (task.operands().front().writes()) lent_data(task).poison.set(failure);
    failure.reset();
    finish(thread, task);
}

} // namespace

void Gateways::add(Gateway& gateway) {
    const std::scoped_lock lock{lock_};
    open_.push_back(&gateway);
}

void Gateways::remove(Gateway& gateway) {
    const std::scoped_lock lock{lock_};
    std::erase(open_, &gateway);
}

bool Gateways::poll(Thread& thread) {
    const std::unique_lock lock{lock_, std::try_to_lock};
    if (!lock) return false;
    // Loans that end only become ready, so that no callback runs under the lock.
    const Draining draining{thread};
    bool progress = false;
    for (Gateway* gateway : open_) progress = gateway->poll() || progress;
    return progress;
}

void Gateways::leave_unattended() {
    if (!has_loans()) return;
    const std::scoped_lock lock{lock_};
    for (Gateway* gateway : open_) gateway->unattended();
}

std::string Gateways::describe() {
    const std::scoped_lock lock{lock_};
    std::string text;
    for (const Gateway* gateway : open_) text += gateway->describe();
    return text;
}

bool Gateways::is_busy_elsewhere() {
    if (!has_loans()) return false;
    const std::scoped_lock lock{lock_};
    return std::ranges::any_of(open_, &Gateway::is_busy_elsewhere);
}

/// Returns false if the task has to wait for a device, and will be ready again.
bool Gateways::arrive(Engine& engine, Task& task, Loan& loan) {
    if (!engine.has_devices()) return true;
    if (task.has(Trait::in_place)) {
        if (!arrive_on_host(engine, task)) return false;
        loan.pin_ = engine.coherence->pin_to_read(lent_data(task), nodes_of_kind(engine, *loan.device_));
        if (loan.pin_) return true;
        task.set(Trait::in_place, false);
    }
    return arrive_on_host(engine, task);
}

void Gateways::advance(Thread& thread, Task& task) {
    Loan* loan = loan_closure(task).loan;
    if (!loan) return finish_loan(thread, task);
    if (!arrive(thread.engine, task, *loan)) return;
    if (const Poison& poison = lent_data(task).poison; poison.is_set() && task.operands().front().reads()) {
        task.rare_options().failure = poison.get();
    }
    ++loans_;
    loan->granted();
    // A worker polls after its task. For any other thread, one has to come.
    if (thread.seat) {
        thread.next_poll = {};
    } else {
        thread.engine.cpus.wake_one();
    }
}

} // namespace detail

Shape shape_of(const Handle& data) {
    return detail::state_of(data.state().get()).layout;
}

const FailureInfo* Loan::failure() const {
    return task_->rare && task_->rare->failure ? &task_->rare->failure->info : nullptr;
}

Memory Loan::memory() {
    detail::supply_memory(*task_);
    return pin_ ? pin_->bindings.front() : detail::lent_data(*task_).host;
}

void Loan::prefer_device(Kind kind) {
    detail::DataState& data = detail::lent_data(*task_);
    if (pin_ || !data.engine->has_devices() || data.borrowed) return;
    detail::supply_memory(*task_);
    pin_ = data.engine->coherence->pin_to_write(data, detail::nodes_of_kind(*data.engine, kind));
}

void Loan::note_message(int peer, std::uint64_t number, std::size_t bytes) const {
    detail::Engine& engine = *detail::lent_data(*task_).engine;
    if (engine.tracer) detail::trace_message(engine.threads.current(), *task_, peer, number, bytes);
}

void Loan::end(std::optional<FailureInfo> failure) {
    detail::Task& task = *task_;
    detail::Engine& engine = *detail::lent_data(task).engine;
    // A device copies even data that has failed. Thousands of loans may fail at once, so they get pages that stay
    // untouched, and not the gateway's buffers.
    if (failure) detail::supply_memory(task, {std::shared_ptr<void>{}, std::pmr::new_delete_resource()});
    detail::supply_memory(task);
    if (pin_) engine.coherence->unpin(*std::exchange(pin_, nullptr));
    if (failure) task.rare_options().failure = detail::make_failure(failure->error, failure->codelet, failure->worker);
    detail::loan_closure(task).loan = nullptr;
    --engine.gateways.loans_;
    detail::Thread& thread = engine.threads.current();
    thread.graph.put_ready(task);
    drain(thread);
}

Gateway::Gateway(Runtime& rt, std::shared_ptr<std::pmr::memory_resource> buffers)
    : engine_{rt.token().state()->engine}, buffers_{std::move(buffers)} {}

void Gateway::lend(const Handle& data, Mode mode, Loan& loan, Loan::Terms terms) {
    detail::refuse_while_recording("a loan, such as for a transfer between ranks,");
    static const Name name{"transfer"};
    if (mode != Mode::read && mode != Mode::write) throw UsageError{"a loan is for reading or for writing"};
    detail::Thread& thread = engine_->threads.current();
    const detail::Operand operand{&own(*engine_, data.state().get()), mode};
    detail::Task& task =
        create_internal(thread, detail::Role::loan, {&operand, 1}, detail::LoanClosure{&loan, &buffers_});
    task.name = &name.text();
    task.priority = terms.priority;
    task.epoch = engine_->failures.epoch();
    task.set(detail::Trait::in_place, terms.device && mode == Mode::read);
    if (terms.on_done) task.rare_options().on_done = std::move(terms.on_done);
    loan.task_ = &task;
    loan.device_ = terms.device;
    submit_task(thread, task);
}

Handle Gateway::create_lent(Shape shape, Loan& loan, Loan::Terms terms) {
    Handle data{create_unallocated(*engine_, std::move(shape))};
    lend(data, Mode::write, loan, std::move(terms));
    return data;
}

Handle Gateway::create(Shape shape) {
    return Handle{create_owned(*engine_, std::move(shape), {})};
}

bool Gateway::progress() {
    detail::Thread& thread = engine_->threads.current();
    if (!engine_->gateways.poll(thread)) return false;
    drain(thread);
    return true;
}

bool Gateway::has_loans() const {
    return engine_->gateways.has_loans();
}

std::size_t Gateway::busy_workers() const {
    const auto is_busy = [](const auto& device) { return !device->is_idle(); };
    return engine_->cpus.busy() + static_cast<std::size_t>(std::ranges::count_if(engine_->devices, is_busy));
}

bool Gateway::is_stuck_behind(std::span<const Loan* const> loans) const {
    std::vector<detail::Task*> tasks;
    tasks.reserve(loans.size());
    for (const Loan* loan : loans) tasks.push_back(loan->task_);
    // In this order, a task that is submitted meanwhile can only make the two differ.
    const std::size_t stuck = engine_->obstacles.count_stuck_with(tasks);
    return stuck == engine_->threads.pending();
}

void Gateway::open() {
    engine_->gateways.add(*this);
}

void Gateway::close() {
    engine_->gateways.remove(*this);
}

} // namespace yoke
