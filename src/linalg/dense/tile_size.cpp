#include "tile_size.hpp"

#include <yoke/linalg/dense.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

namespace yoke::linalg {
namespace {

/// Enough tiles to keep the cores busy along the critical path, each large enough for gemm's full rate.
std::size_t tile_for_cores(std::size_t n, std::size_t cores, Routine routine) {
    constexpr double multiple = 32;
    const auto for_tiles = [&](double per_root_core, double least, double most) {
        const double tiles_per_side = per_root_core * std::sqrt(static_cast<double>(cores));
        const double size = std::round(static_cast<double>(n) / tiles_per_side / multiple) * multiple;
        return static_cast<std::size_t>(std::clamp(size, least, most));
    };
    // LU's panels are a longer critical path, and it makes up for narrow ones by updating blocks of tiles.
    if (routine == Routine::lu) return for_tiles(8, 64, 512);
    return for_tiles(routine == Routine::gemm ? 2 : 5, 128, 768);
}

/// Large tiles fill a GPU; small ones let it start sooner and leave less to copy back at the end.
std::size_t tile_for_accelerators(std::size_t n, Routine routine) {
    if (routine == Routine::gemm) return std::clamp<std::size_t>(std::bit_floor(n / 2), 512, 4096);
    if (n >= 24576) return 2048;
    return n >= 4096 ? 1024 : 512;
}

/// Leaves a device room for the operands of several tasks, so that copies can overlap with them.
std::size_t fitted_tile(std::size_t size, std::size_t n, Routine routine, const WorkerInfo& device) {
    constexpr std::size_t element = sizeof(std::complex<double>);
    const auto fits = [&] {
        // A task of LU takes up to two columns of tiles.
        const std::size_t resident = std::max(8 * size, routine == Routine::lu ? 3 * n : 0) * size;
        return resident * element <= device.memory && size * size * element <= device.largest_allocation;
    };
    while (size > 32 && !fits()) size /= 2;
    return size;
}

/// Dense routines have no kernels for other kinds of device, and only gemm has one for OpenCL.
bool takes_part(const WorkerInfo& worker, Routine routine) {
    return worker.runs == cpu::kind || worker.runs == Kind{"cuda"} ||
           (routine == Routine::gemm && worker.runs == Kind{"opencl"});
}

} // namespace

dense::Processors dense::processors_for(const Runtime& rt, Routine routine) {
    Processors found;
    for (const WorkerInfo& worker : rt.workers()) {
        if (!takes_part(worker, routine)) continue;
        ++(worker.runs == cpu::kind ? found.cores : found.accelerators);
        if (worker.is_device()) found.devices.push_back(&worker);
    }
    return found;
}

std::size_t tile_size(const Runtime& rt, std::size_t n, Routine routine) {
    const dense::Processors processors = dense::processors_for(rt, routine);
    std::size_t size = processors.accelerators > 0
                           ? tile_for_accelerators(n, routine)
                           : tile_for_cores(n, std::max<std::size_t>(processors.cores, 1), routine);
    for (const WorkerInfo* device : processors.devices) size = fitted_tile(size, n, routine, *device);
    return std::min(size, std::max<std::size_t>(n, 1));
}

std::array<Blocks, 3> dense::gemm_blocks(const Runtime& rt, std::size_t m, std::size_t n, std::size_t k) {
    const Processors processors = processors_for(rt, Routine::gemm);
    if (!processors.devices.empty()) {
        const Blocks square = Blocks::of_size(tile_size(rt, std::max({m, n, k}), Routine::gemm));
        return {square, square, square};
    }
    // A core gains nothing from cutting the sums. It packs the inputs of each block of C, so those are large and
    // square, and as many as the cores can share out evenly.
    constexpr double least_task = 1e6; // multiplications
    constexpr double ample_side = 1024;
    const auto cores = static_cast<double>(std::max<std::size_t>(processors.cores, 1));
    const double area = static_cast<double>(m) * static_cast<double>(n);
    const double rounds = std::ceil(area / (ample_side * ample_side) / cores);
    const auto tasks = static_cast<std::size_t>(
        std::max(1.0, std::min(rounds * cores, std::floor(area * static_cast<double>(k) / least_task))));
    const auto packed = [&](std::size_t down) { return m * (tasks / down) + n * down; };
    std::size_t best = 1;
    for (std::size_t down = 2; down <= tasks; ++down) {
        if (tasks % down == 0 && packed(down) < packed(best)) best = down;
    }
    return {best, tasks / best, 1};
}

} // namespace yoke::linalg
