#pragma once

/// @file
/// What every rank has to know of a task, and how the arguments of `Cluster::submit` turn into local ones.

#include <yoke/mpi/data.hpp>

namespace yoke::mpi {

/// A task as the ranks that do not run it see it.
struct TaskOutline {
    std::span<const Operand> operands;
    std::optional<Name> name;
    int priority = 0;        ///< Of its transfers.
    std::optional<int> rank; ///< Where it runs, if not by its operands.
};

/// Submits the task to this rank's runtime, given a local handle for each operand.
using LocalSubmission = std::function<void(std::span<const yoke::Handle> operands)>;

namespace detail {

/// The operands of a task without lists, which need no allocation.
template <std::size_t Capacity>
struct FewOperands {
    /// Member by member: loading in one piece what has just been stored in several stalls the processor.
    void push_back(const Operand& operand) {
        Operand& added = operands[count++];
        added.data.collection = operand.data.collection;
        added.data.index = operand.data.index;
        added.data.home = operand.data.home;
        added.mode = operand.mode;
    }
    [[nodiscard]] const Operand* data() const { return operands.data(); }
    [[nodiscard]] std::size_t size() const { return count; }

    std::array<Operand, Capacity> operands;
    std::size_t count = 0;
};

/// `declare` adds an argument to the outline. On the rank that runs the task, `localize` makes something whose `get`
/// is the argument for the runtime. Values, local accesses and the runtime's options pass through.
template <class T>
struct Argument {
    static_assert(!std::derived_from<T, Handle>, "say how the task uses the handle, as in yoke::read(handle)");
    static constexpr bool is_list = false;

    template <class U>
    struct Local {
        U&& value;
        [[nodiscard]] U&& get() const { return std::forward<U>(value); }
    };

    static void declare(const T& value, TaskOutline& task, auto& /*operands*/) {
        if constexpr (std::same_as<T, Name>) task.name = value;
        if constexpr (std::same_as<T, Priority>) task.priority = value.value;
    }
    template <class U>
    static Local<U> localize(U&& value, const TaskOutline& /*task*/, std::span<const yoke::Handle> /*handles*/) {
        return {std::forward<U>(value)};
    }
};

template <>
struct Argument<OnRank> {
    static constexpr bool is_list = false;

    /// Something has to stand in its place, and saying the priority again changes nothing.
    struct Local {
        int priority;
        [[nodiscard]] Priority get() const { return {priority}; }
    };

    static void declare(OnRank option, TaskOutline& task, auto& /*operands*/) { task.rank = option.rank; }
    static Local localize(OnRank /*option*/, const TaskOutline& task, std::span<const yoke::Handle> /*handles*/) {
        return {task.priority};
    }
};

template <class L, Mode M>
struct Argument<Access<L, M>> {
    static constexpr bool is_list = false;

    struct Local {
        yoke::Data<L> handle;
        [[nodiscard]] yoke::Access<L, M> get() const { return {&handle}; }
    };

    static void declare(const Access<L, M>& access, TaskOutline& /*task*/, auto& operands) {
        operands.push_back(access.operand);
    }
    static Local localize(const Access<L, M>& /*access*/, const TaskOutline& /*task*/,
                          std::span<const yoke::Handle> handles) {
        return {yoke::Data<L>{handles.front().state()}};
    }
};

template <class L, Mode M>
struct Argument<AccessList<L, M>> {
    static constexpr bool is_list = true;

    struct Local {
        std::vector<yoke::Data<L>> handles;
        [[nodiscard]] yoke::AccessList<yoke::Data<L>, M> get() const { return {handles}; }
    };

    static void declare(AccessList<L, M> list, TaskOutline& /*task*/, auto& operands) {
        for (const Handle& handle : list.handles) operands.push_back({handle, M});
    }
    static Local localize(AccessList<L, M> list, const TaskOutline& /*task*/, std::span<const yoke::Handle> handles) {
        Local local;
        for (const yoke::Handle& handle : handles.first(list.handles.size()))
            local.handles.emplace_back(handle.state());
        return local;
    }
};

template <class T>
inline constexpr std::size_t operands_in = 0;
template <class L, Mode M>
inline constexpr std::size_t operands_in<Access<L, M>> = 1;

template <class... Args>
using OperandsOf = std::conditional_t<(Argument<Args>::is_list || ...), std::vector<Operand>,
                                      FewOperands<(operands_in<Args> + ... + 0)>>;

} // namespace detail
} // namespace yoke::mpi
