#pragma once

#include <cstddef>

namespace yoke::detail {

/// `alignment` is a power of two.
constexpr std::size_t align_up(std::size_t value, std::size_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

} // namespace yoke::detail
