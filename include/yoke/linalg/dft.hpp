#pragma once

/// @file
/// The discrete Fourier transform of any length, by its definition: n² terms.

#include <yoke/linalg/number.hpp>
#include <yoke/runtime.hpp>

#include <cstddef>
#include <cstdint>

namespace yoke::linalg {

/// The sign of the exponent.
enum class DftDirection : std::uint8_t {
    forward,  ///< y[k] = Σ x[j] exp(-2πi jk/n)
    backward, ///< The same with +2πi. It does not divide by n.
};

/// Which transform to compute, and in what pieces.
struct DftOptions {
    DftDirection direction = DftDirection::forward;
    std::size_t block = 0; ///< The outputs of one task; 0 means `dft_block_size`.
};

/// A good number of outputs for one task of a transform of length `n` on this runtime's workers.
[[nodiscard]] YOKE_API std::size_t dft_block_size(const Runtime& rt, std::size_t n);

/// Overwrites `y` with the transform of `x`. The error, relative to the norm of `y`, is a few ε whatever the length.
/// Throws `UsageError` unless they are two vectors of one size.
template <Complex T>
YOKE_API void dft(Runtime& rt, const Vector<T>& x, const Vector<T>& y, DftOptions options = {});

/// The same through OpenACC, on CUDA workers only. It is in `yoke::linalg_openacc`, a library that exists where the
/// compiler offloads to NVIDIA GPUs. A task fails with `DeviceError` if OpenACC cannot use its GPU.
template <Complex T>
YOKE_API void dft_openacc(Runtime& rt, const Vector<T>& x, const Vector<T>& y, DftOptions options = {});

} // namespace yoke::linalg
