// The rows of B are independent, so a thread block takes a strip of them and keeps it in registers: each warp holds
// one panel of columns, and each lane two rows. In step k, warp k solves for its panel and shares the result, which
// the warps to its right then eliminate from theirs.

#include "cuda_trsm.hpp"

namespace yoke::linalg {
namespace {

constexpr int lanes = 32;
constexpr int panel = 16;
constexpr int rows_per_lane = 2;
constexpr int strip = lanes * rows_per_lane;
constexpr int max_warps = max_trsm_width / panel;
/// A lane's share of one panel-by-panel block of L.
constexpr int share = panel * panel / lanes;

template <class T>
using Block = T[panel][panel]; // by column
template <class T>
using Panel = T[panel][rows_per_lane];

/// Reads the lane's share of the block of L at (`warp`, `step`). Beyond its edge, L continues as the identity.
template <class T>
__device__ void fetch(DeviceMatrix<const T> l, int warp, int step, int lane, T (&entries)[share]) {
#pragma unroll
    for (int i = 0; i < share; ++i) {
        const int row = warp * panel + lane % panel;
        const int col = step * panel + (i * lanes + lane) / panel;
        entries[i] = row < l.rows() && col <= row ? l(row, col) : T(row == col);
    }
}

template <class T>
__device__ void substitute(const Block<T>& diagonal, int lane, Panel<T>& x) {
    const T reciprocal = 1 / diagonal[lane % panel][lane % panel];
#pragma unroll
    for (int col = 0; col < panel; ++col) {
        const T scale = __shfl_sync(~0U, reciprocal, col);
#pragma unroll
        for (int r = 0; r < rows_per_lane; ++r) {
            x[col][r] *= scale;
#pragma unroll
            for (int later = col + 1; later < panel; ++later) x[later][r] -= x[col][r] * diagonal[col][later];
        }
    }
}

template <class T>
__device__ void eliminate(const Block<T>& block, const T (&solved)[panel][strip], int lane, Panel<T>& x) {
#pragma unroll 4
    for (int k = 0; k < panel; ++k) {
#pragma unroll
        for (int r = 0; r < rows_per_lane; ++r) {
            const T known = solved[k][r * lanes + lane];
#pragma unroll
            for (int col = 0; col < panel; ++col) x[col][r] -= known * block[k][col];
        }
    }
}

/// Calls `visit(col, r, element)` for each element of B that the thread holds.
template <class T, class Visit>
__device__ void for_each_held(DeviceMatrix<T> b, int warp, int lane, Visit visit) {
#pragma unroll
    for (int col = 0; col < panel; ++col) {
#pragma unroll
        for (int r = 0; r < rows_per_lane; ++r) {
            const std::size_t row = std::size_t{blockIdx.x} * strip + r * lanes + lane;
            if (row < b.rows() && warp * panel + col < b.cols()) visit(col, r, b(row, warp * panel + col));
        }
    }
}

template <class T>
__global__ void __launch_bounds__(max_warps* lanes) solve(DeviceMatrix<const T> l, DeviceMatrix<T> b) {
    __shared__ __align__(16) Block<T> blocks[max_warps];
    __shared__ T solved[2][panel][strip]; // two, so that one barrier a step is enough
    const int lane = threadIdx.x;
    const int warp = threadIdx.y;

    Panel<T> x{};
    for_each_held(b, warp, lane, [&](int col, int r, T& element) { x[col][r] = element; });
    T entries[share];
    fetch(l, warp, 0, lane, entries);

    for (int step = 0; step < blockDim.y; ++step) {
        if (step <= warp) {
#pragma unroll
            for (int i = 0; i < share; ++i) blocks[warp][(i * lanes + lane) / panel][lane % panel] = entries[i];
            __syncwarp();
        }
        if (step < warp) fetch(l, warp, step + 1, lane, entries); // a step early, to hide the latency
        if (step == warp) {
            substitute(blocks[warp], lane, x);
#pragma unroll
            for (int i = 0; i < panel * rows_per_lane; ++i) {
                solved[step % 2][i % panel][i / panel * lanes + lane] = x[i % panel][i / panel];
            }
        }
        __syncthreads();
        if (step < warp) eliminate(blocks[warp], solved[step % 2], lane, x);
        __syncwarp();
    }
    for_each_held(b, warp, lane, [&](int col, int r, T& element) { element = x[col][r]; });
}

} // namespace

template <Number T>
void launch_trsm(cudaStream_t stream, DeviceMatrix<const T> l, DeviceMatrix<T> b) {
    const auto strips = static_cast<unsigned>((b.rows() + strip - 1) / strip);
    const auto warps = static_cast<unsigned>((b.cols() + panel - 1) / panel);
    solve<T><<<strips, dim3{lanes, warps}, 0, stream>>>(l, b);
}

template void launch_trsm(cudaStream_t, DeviceMatrix<const float>, DeviceMatrix<float>);
template void launch_trsm(cudaStream_t, DeviceMatrix<const double>, DeviceMatrix<double>);

} // namespace yoke::linalg
