#pragma once

/// @file
/// What a data layout is made of. A layout is a small copyable type with two members:
///
///     std::array<yoke::Part, N> parts() const;       // the memory it needs; a vector if N is known only at run time
///     auto view(auto buffers) const;                 // what a task sees, given yoke::Buffers
///
/// From these Yoke allocates, copies, evicts and spills the data on every backend.

#include <yoke/export.hpp>
#include <yoke/views.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

namespace yoke {

/// What Yoke can store and move as bytes.
template <class T>
concept Element = std::is_trivially_copyable_v<T> && alignof(T) <= 64;

/// One array of a layout: a run of contiguous bytes, repeated along up to seven axes.
class YOKE_API Part {
public:
    /// One repetition of all that comes before it.
    struct Axis {
        std::size_t count;
        std::size_t stride; ///< In bytes.
    };
    static constexpr std::size_t max_axes = 7;

    /// `count` contiguous elements. Throws `UsageError` if their size overflows.
    Part(std::size_t count, std::size_t element_size);

    /// `count` contiguous elements of `T`.
    template <Element T>
    static Part of(std::size_t count) {
        return {count, sizeof(T)};
    }

    /// This part `count` times, with the starts `stride` elements apart.
    [[nodiscard]] Part repeated(std::size_t count, std::size_t stride) const;

    [[nodiscard]] std::size_t element_size() const { return element_size_; }
    /// The contiguous bytes that the axes repeat.
    [[nodiscard]] std::size_t run() const { return run_; }
    [[nodiscard]] std::span<const Axis> axes() const { return {axes_.data(), axis_count_}; }
    /// The bytes it holds, without the gaps.
    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    /// The distance from its first byte to just past its last.
    [[nodiscard]] std::size_t extent() const { return extent_; }

private:
    std::size_t element_size_;
    std::size_t run_;
    std::size_t bytes_;
    std::size_t extent_;
    std::size_t axis_count_ = 0;
    std::array<Axis, max_axes> axes_{};
};

/// Where one copy of the data lies, as handed to a layout's `view`.
template <Space S, bool Writable>
class Buffers {
public:
    static constexpr Space space = S;

    /// `T`, made const when the task only reads.
    template <class T>
    using Qualified = std::conditional_t<Writable, T, const T>;

    template <class T>
    using Span = std::conditional_t<S == Space::host, std::span<Qualified<T>>, DeviceSpan<Qualified<T>>>;

    Buffers(std::byte* const* parts, bool packed) : parts_{parts}, packed_{packed} {}

    /// Whether this copy leaves out the gaps that the layout's strides describe.
    [[nodiscard]] bool packed() const { return packed_; }

    /// The start of a part. In `Space::device`, only kernels may follow it.
    template <class T>
    [[nodiscard]] Qualified<T>* pointer(std::size_t part) const {
        return reinterpret_cast<Qualified<T>*>(parts_[part]);
    }

    /// A `std::span` on the host and a `DeviceSpan` on a device.
    template <class T>
    [[nodiscard]] Span<T> span(std::size_t part, std::size_t count) const {
        return {pointer<T>(part), count};
    }

private:
    std::byte* const* parts_;
    bool packed_;
};

/// A type that lists the arrays of some data.
template <class L>
concept Layout = std::copy_constructible<L> && requires(const L& layout) {
    { std::span<const Part>{layout.parts()} };
};

/// `std::dynamic_extent` if it is known only at run time.
template <Layout L>
inline constexpr std::size_t part_count =
    decltype(std::span{std::declval<const std::remove_cvref_t<decltype(std::declval<const L&>().parts())>&>()})::extent;

/// What a task sees of data with layout `L`.
template <Layout L, Space S, bool Writable>
using View = decltype(std::declval<const L&>().view(std::declval<Buffers<S, Writable>>()));

/// One child of a partition: its layout, with the parent's strides, and where each part starts in the parent's.
template <Layout L>
struct Piece {
    L layout;
    std::array<std::size_t, part_count<L>> offsets; ///< In bytes.
};

/// A child that need not have its parent's parts: its layout, and the host address of each of its own parts, which lies
/// within any one of the parent's. `Handle::host_address` says where those are.
template <Layout L>
struct Section {
    L layout;
    std::vector<std::byte*> addresses;
};

} // namespace yoke
