#pragma once

// Tasks that the engine makes for itself.

#include "runtime/thread.hpp"

#include <yoke/detail/closure.hpp>

namespace yoke::detail {

/// What a step's action is called with.
struct StepContext {
    Thread* thread;
    const std::shared_ptr<Failure>* failure; ///< Of the transfer that it needed; it points to null if there was none.
};

/// The type of a task whose closure is an `Action`, called with the bindings and the context.
template <class Action>
struct InternalType {
    static void run(void* closure, const Binding* bindings, void* context) {
        (*static_cast<Action*>(closure))(bindings, context);
    }
    static void move(void* to, void* from) { ::new (to) Action{std::move(*static_cast<Action*>(from))}; }
    static void destroy(void* closure) { static_cast<Action*>(closure)->~Action(); }

    static constexpr Entry entry{cpu::kind, &run};
    static constexpr TaskType value{{&entry, 1}, sizeof(Action), alignof(Action), &move, &destroy, true, true};
};

template <class Action>
Task& create_internal(Thread& thread, Role role, std::span<const Operand> operands, Action action) {
    return thread.graph.create(role, InternalType<Action>::value, &action, operands);
}

/// A step that calls `action(thread, failure)`, which must not throw.
template <class Action, class Operands = std::initializer_list<Operand>>
Task& create_step(Thread& thread, const Operands& operands, Action action) {
    return create_internal(thread, Role::step, operands,
                           [action = std::move(action)](const Binding* /*bindings*/, void* erased) mutable {
                               const auto& context = *static_cast<StepContext*>(erased);
                               action(*context.thread, *context.failure);
                           });
}

/// A task that does nothing but what its role implies.
inline Task& create_empty(Thread& thread, Role role, std::span<const Operand> operands) {
    return create_internal(thread, role, operands, [](const Binding* /*bindings*/, void* /*context*/) {});
}

/// A task that brings `data` to the device `worker`.
inline Task& create_fetch(Thread& thread, DataState& data, WorkerId worker) {
    const Operand operand{&data, Mode::read};
    Task& fetch = create_empty(thread, Role::fetch, {&operand, 1});
    fetch.rare_options().worker = worker;
    return fetch;
}

} // namespace yoke::detail
