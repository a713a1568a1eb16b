#pragma once

#include <yoke/backend.hpp>

namespace yoke::cuda {

/// Shows each task as a range in the NVTX domain "Yoke". Returns null unless a tool such as Nsight is listening.
std::unique_ptr<Annotator> make_nvtx_annotator();

} // namespace yoke::cuda
