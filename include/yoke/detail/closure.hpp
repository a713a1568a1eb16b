#pragma once

// Turns the arguments of `submit` into operands, options and a closure that calls the body with typed views.

#include <yoke/access.hpp>
#include <yoke/detail/task.hpp>

#include <array>
#include <new>
#include <tuple>
#include <utility>

namespace yoke::detail {

/// What a closure keeps in place of an operand.
template <class L, bool Writable>
struct OperandSlot {
    std::uint16_t index;

    template <Space S>
    decltype(auto) resolve(const Binding* bindings, void* /*context*/) const {
        return bindings[index].template view<L, S, Writable>();
    }
};

template <class L, bool Writable>
struct OperandListSlot {
    std::uint16_t first;
    std::uint16_t count;

    template <Space S>
    Views<L, S, Writable> resolve(const Binding* bindings, void* /*context*/) const {
        return Views<L, S, Writable>{{bindings + first, count}};
    }
};

/// A task runs once, so its body may take a value over.
template <class T>
struct ValueSlot {
    T value;

    template <Space>
    T&& resolve(const Binding* /*bindings*/, void* /*context*/) {
        return std::move(value);
    }
};

/// Says what one argument adds to the submission (`declare`) and what it leaves in the closure (`store`).
template <class T>
struct Argument {
    static_assert(!std::derived_from<T, Handle>,
                  "say how the task uses the handle, as in yoke::read(handle); to pass the handle itself, capture it");
    static constexpr std::size_t operand_count = 0;

    static void declare(const T& /*value*/, Submission& /*submission*/, auto& /*operands*/) {}
    template <class U>
    static std::tuple<ValueSlot<T>> store(U&& value, std::size_t /*first_operand*/) {
        return {ValueSlot<T>{std::forward<U>(value)}};
    }
};

template <class T>
concept Option = requires(Submission& submission, const T& option) { submission.set(option); } && std::is_class_v<T>;

template <Option T>
struct Argument<T> {
    static constexpr std::size_t operand_count = 0;

    static void declare(const T& option, Submission& submission, auto& /*operands*/) { submission.set(option); }
    static auto store(const T& /*option*/, std::size_t /*first_operand*/) {
        if constexpr (requires { typename T::Slot; }) {
            return std::tuple<typename T::Slot>{};
        } else {
            return std::tuple{};
        }
    }
};

template <class L, Mode M>
struct Argument<Access<L, M>> {
    static constexpr std::size_t operand_count = 1;

    static void declare(Access<L, M> access, Submission& /*submission*/, auto& operands) {
        operands.push_back(make_operand(access.handle->state(), M));
    }
    static auto store(Access<L, M> /*access*/, std::size_t first_operand) {
        if constexpr (part_count<L> == 0) {
            return std::tuple{};
        } else {
            return std::tuple{OperandSlot<L, M != Mode::read>{static_cast<std::uint16_t>(first_operand)}};
        }
    }
};

template <class H, Mode M>
struct Argument<AccessList<H, M>> {
    using L = typename H::LayoutType;
    static constexpr std::size_t operand_count = std::dynamic_extent;

    static void declare(AccessList<H, M> list, Submission& /*submission*/, auto& operands) {
        for (const H& handle : list.handles) operands.push_back(make_operand(handle.state(), M));
    }
    static auto store(AccessList<H, M> list, std::size_t first_operand) {
        if constexpr (part_count<L> == 0) {
            return std::tuple{};
        } else {
            return std::tuple{OperandListSlot<L, M != Mode::read>{static_cast<std::uint16_t>(first_operand),
                                                                  static_cast<std::uint16_t>(list.handles.size())}};
        }
    }
};

/// Collects a number of operands known at compile time, without allocating.
template <std::size_t Capacity>
class FixedOperands {
public:
    void push_back(Operand operand) { operands_[size_++] = operand; }
    [[nodiscard]] const Operand* data() const { return operands_.data(); }
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    std::array<Operand, Capacity> operands_{};
    std::size_t size_ = 0;
};

template <class... Args>
auto operand_buffer() {
    if constexpr (((Argument<Args>::operand_count == std::dynamic_extent) || ...)) {
        std::vector<Operand> operands;
        operands.reserve(64); // growing from nothing would take longer than the rest of the submission
        return operands;
    } else {
        return FixedOperands<(Argument<Args>::operand_count + ... + 0)>{};
    }
}

/// Where the result of a task without a future goes.
struct Discard {};

template <class Target, class Body, class... Slots>
decltype(auto) call(Implementation<Target, Body>& implementation, std::tuple<Slots...>& slots,
                    [[maybe_unused]] const Binding* bindings, [[maybe_unused]] void* context) {
    return std::apply(
        [&](Slots&... slot) -> decltype(auto) {
            if constexpr (std::is_void_v<typename Target::Context>) {
                return implementation.body(slot.template resolve<Target::space>(bindings, context)...);
            } else {
                return implementation.body(*static_cast<typename Target::Context*>(context),
                                           slot.template resolve<Target::space>(bindings, context)...);
            }
        },
        slots);
}

template <class Implementations, class Slots, class Sink>
struct Closure {
    [[no_unique_address]] Implementations implementations;
    [[no_unique_address]] Slots slots;
    [[no_unique_address]] Sink sink;

    template <std::size_t I>
    static void run(void* erased, const Binding* bindings, void* context) {
        auto& self = *static_cast<Closure*>(erased);
        if constexpr (std::is_same_v<Sink, Discard>) {
            static_cast<void>(call(std::get<I>(self.implementations), self.slots, bindings, context));
        } else {
            self.sink->emplace(call(std::get<I>(self.implementations), self.slots, bindings, context));
        }
    }
    static void move(void* to, void* from) { ::new (to) Closure{std::move(*static_cast<Closure*>(from))}; }
    static void destroy(void* erased) { static_cast<Closure*>(erased)->~Closure(); }
};

template <class Target, class Body>
constexpr auto device_filter(const Implementation<Target, Body>* /*implementation*/) -> decltype(Entry::suits) {
    if constexpr (requires(const WorkerInfo& worker) { Body::suits(worker); }) {
        static_assert(Target::space == Space::device, "only devices differ in what suits them");
        return &Body::suits;
    }
    return nullptr;
}

template <class Slots>
inline constexpr bool are_trivial = false;
template <class... Slots>
inline constexpr bool are_trivial<std::tuple<Slots...>> = (std::is_trivially_copyable_v<Slots> && ...);

template <class C, class Indices = std::make_index_sequence<std::tuple_size_v<decltype(C::implementations)>>>
struct TypeOf;

template <class C, std::size_t... I>
struct TypeOf<C, std::index_sequence<I...>> {
    static_assert(sizeof...(I) >= 1 && sizeof...(I) <= max_implementations, "a codelet has 1 to 32 implementations");
    template <std::size_t N>
    using At = std::tuple_element_t<N, decltype(C::implementations)>;
    static constexpr std::array<Entry, sizeof...(I)> entries{
        Entry{At<I>::TargetType::kind, &C::template run<I>, device_filter(static_cast<At<I>*>(nullptr))}...};
    static constexpr TaskType value{entries,
                                    sizeof(C),
                                    alignof(C),
                                    &C::move,
                                    std::is_trivially_destructible_v<C> ? nullptr : &C::destroy,
                                    (((entries[I].kind == cpu::kind) == (I == 0)) && ...),
                                    are_trivial<decltype(C::slots)>};
};

template <class T>
inline constexpr bool is_codelet = false;
template <class... Implementations>
inline constexpr bool is_codelet<Codelet<Implementations...>> = true;

/// A plain callable is a codelet with one implementation, for CPUs.
template <class Body>
auto implementations_of(Body&& body) {
    if constexpr (is_codelet<std::decay_t<Body>>) {
        return body.implementations();
    } else {
        return std::tuple{on_cpu(std::forward<Body>(body))};
    }
}

template <class... Args>
using SlotsOf = decltype(std::tuple_cat(Argument<std::decay_t<Args>>::store(std::declval<Args>(), 0)...));

/// What the first implementation returns.
template <class Body, class... Args>
using ResultOf =
    std::decay_t<decltype(call(std::get<0>(std::declval<decltype(implementations_of(std::declval<Body>()))&>()),
                               std::declval<SlotsOf<Args...>&>(), nullptr, nullptr))>;

template <class Body>
bool implements(Kind kind) {
    return [kind]<class... Implementations>(std::type_identity<std::tuple<Implementations...>>) {
        return ((Implementations::TargetType::kind == kind) || ...);
    }(std::type_identity<decltype(implementations_of(std::declval<Body>()))>{});
}

template <std::size_t... I, class Sink, class Body, class... Args>
void build_indexed(std::index_sequence<I...> /*positions*/, Submission& submission, const auto& use, Sink sink,
                   Body&& body, Args&&... args) {
    if constexpr (is_codelet<std::decay_t<Body>>) {
        submission.set(body.name());
        submission.set(body.retry());
    }
    auto operands = operand_buffer<std::decay_t<Args>...>();
    [[maybe_unused]] std::array<std::size_t, sizeof...(Args)> first{};
    ((first[I] = operands.size(), Argument<std::decay_t<Args>>::declare(args, submission, operands)), ...);

    Closure<decltype(implementations_of(std::forward<Body>(body))), SlotsOf<Args...>, Sink> closure{
        implementations_of(std::forward<Body>(body)),
        std::tuple_cat(Argument<std::decay_t<Args>>::store(std::forward<Args>(args), first[I])...), std::move(sink)};
    submission.type = &TypeOf<decltype(closure)>::value;
    submission.closure = &closure;
    submission.operands = {operands.data(), operands.size()};
    use(submission);
}

/// Completes `submission` and passes it to `use`; it points into this call's stack.
template <class Sink, class Body, class... Args>
void build(Submission& submission, const auto& use, Sink sink, Body&& body, Args&&... args) {
    build_indexed(std::index_sequence_for<Args...>{}, submission, use, std::move(sink), std::forward<Body>(body),
                  std::forward<Args>(args)...);
}

} // namespace yoke::detail
