#pragma once

// All the code that the OpenACC compiler sees.

#include "linalg/dft/body.hpp"

namespace yoke::linalg::openacc {

/// Makes CUDA's device number `ordinal` this thread's OpenACC device. Returns whether regions really run there:
/// OpenACC would otherwise run them on the host, unasked.
bool select_gpu(int ordinal);

/// The CUDA stream that `transform` uses on the selected GPU.
void* stream();

/// Starts computing `count` outputs on the selected GPU. `x` and `y` point into its memory.
template <class R>
void transform(DftBlock block, std::size_t count, const R* x, R* y);

} // namespace yoke::linalg::openacc
