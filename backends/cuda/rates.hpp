#pragma once

#include <yoke/worker.hpp>

namespace yoke::cuda {

/// What a GPU nominally achieves in double precision, from its attributes.
Rates nominal_rates(int ordinal);

} // namespace yoke::cuda
