#pragma once

#include <yoke/backend.hpp>
#include <yoke/data.hpp>

#include <cstddef>
#include <memory>

namespace yoke::cpu {

std::shared_ptr<Backend> make_backend();

/// Applies an interleaved or bound placement to pages that have not been touched. Other placements need nothing.
/// Throws `UsageError` for a NUMA node that does not exist, even if `bytes` is 0.
void place_memory(std::byte* page_aligned, std::size_t bytes, Placement placement);

} // namespace yoke::cpu
