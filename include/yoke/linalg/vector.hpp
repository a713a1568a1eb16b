#pragma once

/// @file
/// Operations on vectors. Each takes whole vectors, which it splits for that one call, or blocks that you keep.
/// Data passes through the host between a vector and its blocks, so keep the blocks to keep it on a device.

#include <yoke/linalg/number.hpp>
#include <yoke/runtime.hpp>

#include <cstdint>
#include <type_traits>
#include <vector>

namespace yoke::linalg {

/// The element types of `scan`.
template <class T>
concept Integer = std::same_as<T, std::int32_t> || std::same_as<T, std::uint32_t> || std::same_as<T, std::int64_t> ||
                  std::same_as<T, std::uint64_t>;

/// The consecutive blocks of a vector: the children of a partition, or separate vectors.
template <Element T>
using BlockVector = std::vector<Vector<T>>;

/// A good number of elements for each block of a vector of `size`, on this runtime's workers.
[[nodiscard]] YOKE_API std::size_t block_size(const Runtime& rt, std::size_t size, std::size_t element_bytes);

/// Blocks of `block_size`. If one will do, it is `whole` itself.
template <Element T>
[[nodiscard]] BlockVector<T> split(const Runtime& rt, const Vector<T>& whole) {
    const std::size_t size = block_size(rt, whole.size(), sizeof(T));
    return size >= whole.size() ? BlockVector<T>{whole} : whole.split(Blocks::of_size(size));
}

/// y = αx + y. Throws `UsageError` unless `x` and `y` are cut alike.
template <Number T>
YOKE_API void axpy(Runtime& rt, std::type_identity_t<T> alpha, const BlockVector<T>& x, const BlockVector<T>& y);

/// The same on whole vectors.
template <Number T>
void axpy(Runtime& rt, std::type_identity_t<T> alpha, const Vector<T>& x, const Vector<T>& y) {
    const BlockVector<T> blocks = split(rt, x);
    axpy(rt, alpha, blocks, x == y ? blocks : split(rt, y));
}

/// The inclusive prefix sum: out[i] = in[0] + ... + in[i]. Sums wrap around, signed ones too. `out` may be `in`.
/// Throws `UsageError` unless they are cut alike.
template <Integer T>
YOKE_API void scan(Runtime& rt, const BlockVector<T>& in, const BlockVector<T>& out);

/// The same on whole vectors.
template <Integer T>
void scan(Runtime& rt, const Vector<T>& in, const Vector<T>& out) {
    const BlockVector<T> blocks = split(rt, in);
    scan(rt, blocks, in == out ? blocks : split(rt, out));
}

} // namespace yoke::linalg
