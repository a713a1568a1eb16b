#pragma once

// The one place that knows whose Philox the library is built with.

#include <yoke/export.hpp>

#ifdef YOKE_LINALG_RANDOM123
#include <Random123/philox.h>
#else
#include <vector_types.h>
#define QUALIFIERS static inline YOKE_HOST_DEVICE // cuRAND's own are for devices only
#include <curand_philox4x32_x.h>
#undef QUALIFIERS
#endif

#include <array>
#include <cstdint>

namespace yoke::linalg {

using RandomWords = std::array<std::uint32_t, 4>;

/// Philox4x32-10 with the key `seed` and the counter (`index`, `stream`), low words first. That is cuRAND's order.
inline YOKE_HOST_DEVICE RandomWords philox(std::uint64_t seed, std::uint64_t stream, std::uint64_t index) {
    const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
    const auto high = [](std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); };
#ifdef YOKE_LINALG_RANDOM123
    const auto words =
        philox4x32_R(10, {{low(index), high(index), low(stream), high(stream)}}, {{low(seed), high(seed)}});
    return {words[0], words[1], words[2], words[3]};
#else
    const uint4 words =
        curand_Philox4x32_10({low(index), high(index), low(stream), high(stream)}, {low(seed), high(seed)});
    return {words.x, words.y, words.z, words.w};
#endif
}

} // namespace yoke::linalg
