#include <yoke/linalg/dense.hpp>

#include <algorithm>
#include <cmath>

namespace yoke::linalg {
namespace {

/// Enough tiles to keep the cores busy along the critical path, each large enough for gemm's full rate.
std::size_t for_cores(std::size_t n, std::size_t cores) {
    constexpr double multiple = 32;
    const double tiles_per_side = 5 * std::sqrt(static_cast<double>(cores));
    const double size = std::round(static_cast<double>(n) / tiles_per_side / multiple) * multiple;
    return static_cast<std::size_t>(std::clamp(size, 128.0, 768.0));
}

/// Large tiles fill a GPU; small ones let it start sooner and leave less to copy back at the end.
std::size_t for_accelerators(std::size_t n) {
    if (n >= 24576) return 2048;
    return n >= 4096 ? 1024 : 512;
}

/// Leaves a device room for the operands of several tasks, so that copies can overlap with them.
std::size_t fitted(std::size_t size, std::size_t memory) {
    constexpr std::size_t resident_tiles = 16;
    while (size > 32 && resident_tiles * size * size * sizeof(double) > memory) size /= 2;
    return size;
}

} // namespace

std::size_t tile_size(const Runtime& rt, std::size_t n) {
    const auto workers = rt.workers();
    const bool accelerated = std::ranges::any_of(workers, [](const WorkerInfo& w) { return w.runs != cpu::kind; });
    std::size_t size = accelerated ? for_accelerators(n) : for_cores(n, workers.size());
    for (const WorkerInfo& worker : workers) {
        if (worker.is_device()) size = fitted(size, worker.memory);
    }
    return std::min(size, std::max<std::size_t>(n, 1));
}

} // namespace yoke::linalg
