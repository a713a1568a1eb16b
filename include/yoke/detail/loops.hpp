#pragma once

// The part of loops.hpp that is the same for every compiler.

#include <yoke/runtime.hpp>
#include <yoke/team.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace yoke::loop {

/// The indices of a loop: a count from 0, or a `Range`.
struct Indices {
    static constexpr std::size_t default_grain = 1024;

    Indices(std::size_t count, std::size_t grain = default_grain) : Indices{Range{0, count}, grain} {}
    Indices(Range range, std::size_t grain = default_grain) : range{range}, grain{grain} {
        if (grain == 0) throw UsageError{"a loop's grain is at least 1"};
        if (range.first + range.count < range.first) throw UsageError{"a loop's last index overflows"};
    }

    Range range;
    std::size_t grain; ///< The fewest iterations that are worth a CPU core. Lower it for a heavy body.
};

/// A column-major matrix in the memory of whichever processor runs the body.
template <class T>
struct Grid {
    T* data;
    std::size_t rows;
    std::size_t cols;
    std::size_t ld;

    YOKE_HOST_DEVICE T& operator()(std::size_t row, std::size_t col) const { return data[row + col * ld]; }
};

struct Sum {
    template <class T>
    YOKE_HOST_DEVICE T operator()(const T& a, const T& b) const {
        return a + b;
    }
};

namespace detail {

template <class T>
inline constexpr bool is_matrix_view = false;
template <class T, Space S>
inline constexpr bool is_matrix_view<MatrixView<T, S>> = true;
template <class T>
inline constexpr bool is_device_pointer = false;
template <class T>
inline constexpr bool is_device_pointer<DevicePointer<T>> = true;

/// Turns a task's argument into the body's. Of a task's arguments, only a scalar on the host is an lvalue.
template <class Argument>
auto portable(Argument&& argument) {
    using Plain = std::remove_cvref_t<Argument>;
    if constexpr (std::is_lvalue_reference_v<Argument>) {
        return &argument;
    } else if constexpr (is_matrix_view<Plain>) {
        using Value = std::remove_pointer_t<decltype(argument.data())>;
        return Grid<Value>{argument.data(), argument.rows(), argument.cols(), argument.ld()};
    } else if constexpr (yoke::detail::is_view<Plain> || is_device_pointer<Plain>) {
        return argument.data();
    } else {
        return Plain{std::forward<Argument>(argument)};
    }
}

/// The part of `range` for one of `members`.
inline Range share(Range range, std::size_t rank, std::size_t members) {
    const std::size_t least = range.count / members;
    const std::size_t extra = range.count % members;
    return {range.first + rank * least + std::min(rank, extra), least + (rank < extra ? 1 : 0)};
}

/// Stands in for the `Team` of a task that has one worker.
struct Solo {
    static std::size_t size() { return 1; }
    static void run(const auto& member) { member(std::size_t{0}); }
};

// The inner loops take copies of the body and its arguments: the compiler then knows that no store changes them, and
// can vectorize.

template <class Body>
struct ForEach {
    Indices indices;
    Body body;

    template <class... Args>
    static void run_range(Range range, Body body, Args... args) {
        const std::size_t end = range.first + range.count;
        for (std::size_t i = range.first; i < end; ++i) body(i, std::as_const(args)...);
    }

    template <class Workers, class... Args>
    void run(const Workers& team, const Args&... args) const {
        team.run([&](std::size_t rank) { run_range(share(indices.range, rank, team.size()), body, args...); });
    }
};

template <class T, class Combine, class Body>
struct Reduce {
    Indices indices;
    T identity;
    Combine combine;
    Body body;

    template <class... Args>
    static T run_range(Range range, T total, Combine combine, Body body, Args... args) {
        // Compilers may not reorder floating-point sums, so the lanes are spelled out.
        constexpr std::size_t width = 8;
        auto lanes = [&]<std::size_t... I>(std::index_sequence<I...>) {
            return std::array<T, width>{(static_cast<void>(I), total)...};
        }(std::make_index_sequence<width>{});

        const std::size_t rounds = range.count / width;
        for (std::size_t round = 0; round < rounds; ++round) {
            for (std::size_t lane = 0; lane < width; ++lane) {
                const T value = body(range.first + round * width + lane, std::as_const(args)...);
                lanes[lane] = combine(lanes[lane], value);
            }
        }
        for (std::size_t offset = rounds * width; offset < range.count; ++offset) {
            const T value = body(range.first + offset, std::as_const(args)...);
            total = combine(total, value);
        }
        for (const T& lane : lanes) total = combine(total, lane);
        return total;
    }

    template <class Workers, class... Args>
    void run(const Workers& team, T* result, const Args&... args) const {
        // Optionals, because the elements of a vector of bool cannot be written side by side.
        std::vector<std::optional<T>> parts(team.size());
        team.run([&](std::size_t rank) {
            parts[rank] = run_range(share(indices.range, rank, team.size()), identity, combine, body, args...);
        });
        T total = identity;
        for (const std::optional<T>& part : parts) total = combine(total, *part);
        *result = total;
    }
};

template <class Loop>
struct OnOneWorker {
    Loop loop;

    template <class... Args>
    void operator()(Args&&... args) const {
        loop.run(Solo{}, portable(std::forward<Args>(args))...);
    }
};

template <class Loop>
struct OnTeam {
    Loop loop;

    template <class... Args>
    void operator()(Team team, Args&&... args) const {
        loop.run(team, portable(std::forward<Args>(args))...);
    }
};

/// Whether a loop's options leave it free to run on all workers of `kind`.
template <class... Args>
bool open_to(Kind kind, const Args&... args) {
    [[maybe_unused]] const auto allows = [kind]<class Arg>([[maybe_unused]] const Arg& arg) {
        if constexpr (std::is_same_v<Arg, OnKind>) {
            return arg.kind == kind;
        } else {
            return !std::is_same_v<Arg, OnWorker> && !std::is_same_v<Arg, InBundle> && !std::is_same_v<Arg, CanExecute>;
        }
    };
    return (allows(args) && ...);
}

inline std::size_t count_workers(const Runtime& rt, Kind kind) {
    std::size_t count = 0;
    for (const WorkerInfo& worker : rt.workers()) count += worker.kind == kind ? 1 : 0;
    return count;
}

struct HostLauncher {
    /// The size of the team that the loop gets on CPUs.
    template <class... Args>
    static std::size_t cores(const Runtime& rt, const Indices& indices, const Args&... args) {
        if (!open_to(cpu::kind, args...)) return 1;
        return std::min(count_workers(rt, cpu::kind), indices.range.count / indices.grain);
    }

    template <class Loop, class... Args>
    static void submit(Runtime& rt, Loop loop, Args&&... args) {
        if (const std::size_t count = cores(rt, loop.indices, args...); count > 1) {
            rt.submit(OnTeam<Loop>{std::move(loop)}, Cores{count}, std::forward<Args>(args)...);
        } else {
            rt.submit(OnOneWorker<Loop>{std::move(loop)}, std::forward<Args>(args)...);
        }
    }
};

} // namespace detail
} // namespace yoke::loop
