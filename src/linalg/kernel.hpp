#pragma once

#include <yoke/codelet.hpp>
#include <yoke/linalg/number.hpp>

#include <cstdint>
#include <string_view>

namespace yoke::linalg {

/// How one kind of worker does an operation. An operation is a tag type, such as `Axpy<float>`. A specialization is
/// an empty class whose call operator is a task's body; without one, that kind of worker is not given the task.
/// An operation's header has its CPU and CUDA kernels. The other backends' are in their own folders.
template <class Operation, class Target>
struct Kernel {
    static constexpr bool is_missing = true;
};

/// Starts the names of codelets, so that each element type has a cost model of its own. The letters are BLAS's.
template <class T>
static constexpr std::string_view type_prefix = std::same_as<T, float>                  ? "s"
                                                : std::same_as<T, double>               ? "d"
                                                : std::same_as<T, std::complex<float>>  ? "c"
                                                : std::same_as<T, std::complex<double>> ? "z"
                                                : sizeof(T) == sizeof(std::int32_t)     ? "i32"
                                                                                        : "i64";

} // namespace yoke::linalg
