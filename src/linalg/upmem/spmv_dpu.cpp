// A tile's entries are scattered evenly, whatever the lengths of its rows, so a row can span DPUs. They multiply the
// entries by a broadcast x and sum runs of them. The host adds the runs of each row.

#include "linalg/upmem/dpu/arguments.h"
#include "linalg/upmem/kernels.hpp"

#include "dpu_dspmv.hpp"
#include "dpu_sspmv.hpp"

namespace yoke::linalg {
namespace {

/// Some of each DPU's runs, padded to one number of them.
struct DpuRuns {
    std::size_t stride = 0;            ///< An even number, more than any DPU's runs.
    std::vector<std::uint32_t> counts; ///< By DPU.
    std::vector<std::uint32_t> bounds; ///< `stride` for each DPU.
    std::vector<std::uint32_t> rows;   ///< Likewise.
};

/// Cuts the entries into runs, in batches of fewer than `max_stride` on each DPU.
std::vector<DpuRuns> cut_into_runs(std::span<const std::int32_t> offsets, const upmem::Slices& entries,
                                   std::size_t dpus, std::size_t max_stride) {
    constexpr std::size_t longest_run = 64; // so that all of a DPU's tasklets share a long row
    struct Run {
        std::uint32_t row;
        std::uint32_t end; ///< In the DPU's slice.
    };
    std::vector<std::vector<Run>> runs(dpus);
    for (std::uint32_t row = 0; row + 1 < offsets.size(); ++row) {
        const auto row_end = static_cast<std::size_t>(offsets[row + 1]);
        for (auto entry = static_cast<std::size_t>(offsets[row]); entry < row_end;) {
            const std::size_t dpu = entry / entries.per_dpu;
            entry = std::min({row_end, entry + longest_run, entries.first(dpu + 1)});
            runs[dpu].push_back({row, static_cast<std::uint32_t>(entry - entries.first(dpu))});
        }
    }

    const std::size_t most = std::ranges::max_element(runs, {}, &std::vector<Run>::size)->size();
    std::vector<DpuRuns> batches;
    for (std::size_t first = 0; first < most; first += max_stride - 1) {
        DpuRuns& batch = batches.emplace_back(DpuRuns{std::min(max_stride, (most - first) / 2 * 2 + 2)});
        batch.bounds.resize(dpus * batch.stride);
        batch.rows.resize(dpus * batch.stride);
        for (std::size_t dpu = 0; dpu < dpus; ++dpu) {
            const std::size_t count = std::min(runs[dpu].size() - std::min(first, runs[dpu].size()), batch.stride - 1);
            batch.counts.push_back(static_cast<std::uint32_t>(count));
            if (first > 0 && count > 0) batch.bounds[dpu * batch.stride] = runs[dpu][first - 1].end;
            for (std::size_t run = 0; run < count; ++run) {
                batch.rows[dpu * batch.stride + run] = runs[dpu][first + run].row;
                batch.bounds[dpu * batch.stride + run + 1] = runs[dpu][first + run].end;
            }
        }
    }
    return batches;
}

template <class T>
std::vector<T> multiply_on_dpus(upmem::Context& dpus, const SparseTile<const T>& a, DeviceSpan<const T> x) {
    std::vector<T> product(a.rows);
    if (a.non_zeros == 0) return product;
    dpus.load(std::same_as<T, float> ? dpu_sspmv() : dpu_dspmv());
    const std::size_t panel_size = dpus.whole_capacity() / sizeof(T);
    const std::size_t max_stride = dpus.heap_capacity() / (sizeof(std::uint32_t) + sizeof(T)) / 2 * 2;
    if (panel_size == 0 || max_stride == 0) throw CapacityError{"spmv on DPUs needs program_mram and broadcast_mram"};

    const upmem::Slices values = dpus.slices(DeviceSpan{a.values, a.non_zeros});
    const auto batches = cut_into_runs(dpus.read(DeviceSpan{a.offsets, a.rows + 1}), values, dpus.size(), max_stride);
    SpmvArguments arguments{.columns = dpus.slices(DeviceSpan{a.columns, a.non_zeros}).offset, .values = values.offset};

    for (std::size_t first = 0; first < x.size(); first += panel_size) {
        arguments.first_column = static_cast<std::uint32_t>(first);
        arguments.column_count = static_cast<std::uint32_t>(std::min(panel_size, x.size() - first));
        dpus.release_wholes();
        arguments.x = dpus.whole(DeviceSpan{x.data() + first, arguments.column_count});
        for (const DpuRuns& batch : batches) {
            arguments.sums = static_cast<std::uint32_t>(batch.stride * sizeof(std::uint32_t)); // behind the bounds
            dpus.scatter(upmem::heap, std::span{batch.bounds});
            dpus.scatter("arguments", [&](std::size_t dpu) {
                arguments.runs = batch.counts[dpu];
                return arguments;
            });
            dpus.launch();
            const std::vector<T> sums = dpus.gather<T>({upmem::heap, arguments.sums}, batch.stride);
            for (std::size_t run = 0; run < sums.size(); ++run) {
                if (run % batch.stride < batch.counts[run / batch.stride]) product[batch.rows[run]] += sums[run];
            }
        }
    }
    return product;
}

} // namespace

template <Number T>
    requires std::floating_point<T>
void Kernel<Spmv<T>, upmem::Target>::operator()(upmem::Context& dpus, T alpha, SparseTile<const T> a,
                                                DeviceSpan<const T> x, T beta, DeviceSpan<T> y) const {
    std::vector<T> result = multiply_on_dpus(dpus, a, x);
    const std::vector<T> old = beta == 0 ? std::vector<T>(y.size()) : dpus.read(y);
    for (std::size_t row = 0; row < result.size(); ++row) result[row] = alpha * result[row] + beta * old[row];
    dpus.write(y, result);
}

template struct Kernel<Spmv<float>, upmem::Target>;
template struct Kernel<Spmv<double>, upmem::Target>;

} // namespace yoke::linalg
