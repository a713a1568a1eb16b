#pragma once

#include "linalg/opencl/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::linalg {

/// The program for numbers of type `T`, with number.cl before it.
template <Number T>
opencl::Program program_for(std::string_view source, std::string_view options = "") {
    constexpr std::string_view numbers =
#include "number.cl.inc"
        ;
    return opencl::Program{
        fmt::format("{}{}", numbers, source),
        fmt::format("-D REAL={} -D IS_COMPLEX={:d} {}", opencl::type_name<RealOf<T>>(), Complex<T>, options)};
}

inline constexpr std::size_t max_group = 256;

inline std::size_t group_for(opencl::Context& device, const opencl::Kernel& kernel) {
    return std::min(max_group, device.largest_group(kernel));
}

/// For a kernel whose work-items meet at barriers. A CPU gives a group to one core, which is faster as one work-item.
inline std::size_t team_for(opencl::Context& device, const opencl::Kernel& kernel) {
    return device.is_cpu() ? 1 : group_for(device, kernel);
}

} // namespace yoke::linalg
