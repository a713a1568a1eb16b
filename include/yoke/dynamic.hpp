#pragma once

/// @file
/// Tasks whose implementations, operands, modes and options are known only at run time, as in a binding for another
/// language. They cost what other tasks do, and are submitted with `Runtime::submit_dynamic`.

#include <yoke/data.hpp>
#include <yoke/detail/task.hpp>
#include <yoke/error.hpp>

#include <array>
#include <new>
#include <typeinfo>

namespace yoke {

class Runtime;
class Task;

/// One copy of an operand of any layout.
class AnyView {
public:
    explicit AnyView(const detail::Binding& binding) : binding_{&binding} {}

    /// `L` must be the data's layout.
    template <Layout L>
    [[nodiscard]] const L& layout() const {
        return static_cast<const detail::LayoutOf<L>*>(binding_->layout)->get();
    }
    /// Where a part starts, in the memory of the worker that runs the task.
    [[nodiscard]] std::byte* part(std::size_t index) const { return binding_->parts[index]; }
    /// Whether this copy leaves out the gaps that the layout's strides describe.
    [[nodiscard]] bool packed() const { return binding_->packed; }

private:
    const detail::Binding* binding_;
};

/// A task's operands, in the order in which they were added.
class AnyViews {
public:
    explicit AnyViews(const detail::Binding* bindings) : bindings_{bindings} {}

    AnyView operator[](std::size_t index) const { return AnyView{bindings_[index]}; }

private:
    const detail::Binding* bindings_;
};

namespace detail {
/// The task's closure if it is of that type, or else null.
YOKE_API void* closure_of(const yoke::Task& task, const std::type_info& type);
} // namespace detail

/// A list of implementations that is put together at run time. It must be complete before its first task, and outlive
/// its last. Each task carries a `State`, which tells the implementations what to do.
///
/// If `State` has a member `done(const std::exception_ptr&)`, it is called as an `OnDone` callback is.
template <class State>
class DynamicCodelet {
public:
    DynamicCodelet() {
        if constexpr (requires(State& state) { state.done(std::exception_ptr{}); }) {
            type_.done = [](void* state, const std::exception_ptr& error) { static_cast<State*>(state)->done(error); };
        }
    }
    DynamicCodelet(const DynamicCodelet&) = delete;
    DynamicCodelet& operator=(const DynamicCodelet&) = delete;

    /// Adds `Body(State&, AnyViews)` for a backend's `Target`. If that has a context, it is a third argument.
    template <class Target, auto Body>
    void add() {
        if (entries_.size() == detail::max_implementations)
            throw UsageError{"a codelet has at most 32 implementations"};
        if constexpr (Target::kind == cpu::kind) type_.simply_cpu = entries_.empty();
        entries_.push_back({Target::kind, &run<typename Target::Context, Body>});
        type_.entries = entries_;
    }

    /// For a policy: the state of a task, or null if it carries no `State`.
    static State* state_of(const Task& task) { return static_cast<State*>(detail::closure_of(task, typeid(State))); }

private:
    template <class>
    friend class DynamicTask;

    template <class Context, auto Body>
    static void run(void* state, const detail::Binding* bindings, [[maybe_unused]] void* context) {
        if constexpr (std::is_void_v<Context>) {
            Body(*static_cast<State*>(state), AnyViews{bindings});
        } else {
            Body(*static_cast<State*>(state), AnyViews{bindings}, *static_cast<Context*>(context));
        }
    }
    static void move(void* to, void* from) { ::new (to) State{std::move(*static_cast<State*>(from))}; }
    static void destroy(void* state) { static_cast<State*>(state)->~State(); }

    std::vector<detail::Entry> entries_;
    detail::TaskType type_{.entries = {},
                           .closure_size = sizeof(State),
                           .closure_alignment = alignof(State),
                           .move = &move,
                           .destroy = std::is_trivially_destructible_v<State> ? nullptr : &destroy,
                           .simply_cpu = false,
                           .state_type = &typeid(State)};
};

/// One call of a `DynamicCodelet`, as it is being put together. It is submitted once.
template <class State>
class DynamicTask {
public:
    DynamicTask(const DynamicCodelet<State>& codelet, State state) : state_{std::move(state)} {
        submission_.type = &codelet.type_;
    }

    /// Adds an operand. The handle must last until the task is submitted.
    void add(const Handle& data, Mode mode) {
        const detail::Operand operand{data.state().get(), mode};
        if (count_ < few_.size()) {
            few_[count_] = operand;
        } else {
            if (many_.empty()) many_.assign(few_.begin(), few_.end());
            many_.push_back(operand);
        }
        ++count_;
    }

    /// Sets any option that `Runtime::submit` takes, other than `Cores`.
    template <class Option>
        requires(!requires { typename Option::Slot; })
    void set(const Option& option) {
        submission_.set(option);
    }

private:
    friend Runtime;

    detail::Submission& submission() {
        submission_.closure = &state_;
        submission_.operands = {many_.empty() ? few_.data() : many_.data(), count_};
        return submission_;
    }

    State state_;
    detail::Submission submission_;
    std::size_t count_ = 0;
    std::array<detail::Operand, 16> few_;
    std::vector<detail::Operand> many_;
};

} // namespace yoke
