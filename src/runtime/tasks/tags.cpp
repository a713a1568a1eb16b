#include "runtime/tasks/tags.hpp"

#include "runtime/engine.hpp"
#include "runtime/tasks/dispatch.hpp"
#include "runtime/tasks/linking.hpp"
#include "runtime/tasks/steps.hpp"
#include "runtime/tasks/submission.hpp"

#include <yoke/tag.hpp>

#include <fmt/format.h>

namespace yoke {
namespace detail {
namespace {

Task& create_gate(Thread& thread, DataState& token, const std::string& name) {
    const Operand operand{&token, Mode::read};
    Task& gate = create_step(thread, {operand}, [](Thread& /*runner*/, const FailurePointer& /*failure*/) {});
    gate.name = &name;
    thread.graph.count_done(gate);
    token.history.add(thread.graph, gate, Mode::write);
    if (thread.probe) trace_tag(thread, gate, token);
    Graph::block(gate);
    thread.graph.seal(gate);
    thread.engine.obstacles.add(gate, Obstacles::Type::tag, false);
    thread.engine.quiescence.check();
    return gate;
}

/// Keeps the gate where a waiting thread can find it, until the step that it returns has followed `task`.
Task& watch_for_circle(Thread& thread, Task& task, Task& gate) {
    Task& step = create_step(thread, {}, [&gate](Thread& runner, const FailurePointer& /*failure*/) {
        runner.engine.obstacles.remove(gate);
    });
    thread.engine.obstacles.add(gate, Obstacles::Type::signalled_tag, false);
    thread.graph.connect(TaskRef::to(task), step);
    thread.graph.seal(step);
    return step;
}

} // namespace

TagState::TagState(Thread& thread, DataPointer token, std::string name)
    : token_{std::move(token)}, name_{std::move(name)}, gate_{&create_gate(thread, *token_, name_)} {}

TagState::~TagState() {
    if (claimed_) return;
    Thread& thread = token_->engine->threads.current();
    const auto open = thread.engine.keep_open(thread);
    if (!thread.engine.obstacles.remove(*gate_)) return;
    break_gate(thread, *gate_);
    drain(thread);
}

void break_gate(Thread& thread, Task& gate) {
    const Cancelled error{fmt::format("the tag '{}' was never signalled", gate.codelet_name())};
    gate.operands().front().data()->poison.set(
        make_failure(std::make_exception_ptr(error), gate.codelet_name(), thread.engine.place_of(thread)));
    thread.graph.unblock(gate);
}

void TagState::depend_on(const DataPointer& token) {
    own(*token_->engine, token.get());
    if (token == token_) throw UsageError{fmt::format("the tag '{}' cannot depend on itself", name_)};
    const std::scoped_lock lock{mutex_};
    if (claimed_) throw UsageError{fmt::format("the tag '{}' already has its task", name_)};
    dependencies_.push_back(token);
}

void TagState::signal() {
    Thread& thread = token_->engine->threads.current();
    const auto open = thread.engine.keep_open(thread);
    if (thread.engine.is_stopped()) throw UsageError{"the tag's runtime has ended"};
    std::vector<DataPointer> after;
    Claim claim{*this, after};
    if (after.size() >= max_operands) throw UsageError{fmt::format("the tag '{}' has too many dependencies", name_)};
    std::vector<Operand> operands{claim.operand()};
    for (const DataPointer& token : after) operands.emplace_back(token.get(), Mode::read);

    Task& task = create_empty(thread, Role::inline_body, operands);
    {
        const auto linked = std::span{operands}.subspan(1);
        const FamilyLocks locks{thread, linked};
        link(thread, task, linked);
    }
    claim.fulfil(thread, task);
    thread.graph.seal(task);
    drain(thread);
}

TagState::Claim::Claim(TagState& tag, std::vector<DataPointer>& after) : tag_{&tag} {
    if (std::ranges::count(after, tag.token_) > 0) {
        throw DeadlockError{fmt::format("a task cannot both signal and wait for the tag '{}'", tag.name_)};
    }
    const std::scoped_lock lock{tag.mutex_};
    if (tag.claimed_) throw UsageError{fmt::format("the tag '{}' has already been signalled", tag.name_)};
    after.insert(after.end(), tag.dependencies_.begin(), tag.dependencies_.end());
    tag.claimed_ = true;
}

TagState::Claim::~Claim() {
    const std::scoped_lock lock{tag_->mutex_};
    tag_->claimed_ = fulfilled_;
}

void TagState::Claim::fulfil(Thread& thread, Task& task) {
    fulfilled_ = true;
    Task& gate = *tag_->gate_;
    if (!thread.engine.obstacles.remove(gate)) return;
    if (thread.probe) trace_signaller(thread, task, gate);
    Task& last = task.edges > 0 && Graph::has_successors(gate) ? watch_for_circle(thread, task, gate) : task;
    thread.graph.connect_late(TaskRef::to(last), gate);
    thread.graph.unblock(gate);
}

} // namespace detail

const std::shared_ptr<detail::TagState>& Tag::state() const {
    if (!state_) throw UsageError{"the tag is empty: it was never assigned, or has been moved from"};
    return state_;
}

void Tag::depends_on(const Completion& other) const {
    state()->depend_on(other.token().state());
}

void Tag::signal() const {
    const auto kept = std::shared_ptr{state()}; // whoever waits for the tag may destroy this object at once
    kept->signal();
}

} // namespace yoke
