// Every system is a view of X Lᵀ = B, where L is lower triangular.
//
// The rows of B are independent, so a thread block takes a strip of them. Each warp keeps one panel of the strip's
// columns in registers, eliminates from it each panel to its left as that is solved, and then solves its own.

#include "cuda_trsm.hpp"

namespace yoke::linalg::dense {
namespace {

constexpr int lanes = 32; // also the rows in a strip
constexpr int panel = 16;
constexpr int max_warps = max_trsm_width / panel;

// Tensor cores multiply an 8 by 4 matrix with a 4 by 8 one. Lane 4g + m holds A(g, m), B(m, g), C(g, 2m) and C(g,
// 2m+1).
constexpr int tile = 8;
constexpr int depth = 4;

/// A matrix that may be transposed, or have its rows or columns reversed.
template <class T>
struct Strided {
    T* data;
    int rows;
    int cols;
    std::ptrdiff_t down;
    std::ptrdiff_t across;

    static Strided of(DeviceMatrix<T> matrix, bool transposed) {
        const int rows = static_cast<int>(matrix.rows());
        const int cols = static_cast<int>(matrix.cols());
        const auto ld = static_cast<std::ptrdiff_t>(matrix.ld());
        return transposed ? Strided{matrix.data(), cols, rows, ld, 1} : Strided{matrix.data(), rows, cols, 1, ld};
    }
    Strided rows_reversed() const { return {data + (rows - 1) * down, rows, cols, -down, across}; }
    Strided cols_reversed() const { return {data + (cols - 1) * across, rows, cols, down, -across}; }

    __device__ T& operator()(int row, int col) const { return data[row * down + col * across]; }
};

/// C += A B.
template <class T>
__device__ void multiply_add(T a, T b, T (&c)[2]) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(T) == sizeof(double)) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(c[0]), "+d"(c[1])
            : "d"(a), "d"(b));
        return;
    }
#endif
    const int member = threadIdx.x % depth;
#pragma unroll
    for (int k = 0; k < depth; ++k) {
        const T left = __shfl_sync(~0U, a, k, depth);
        c[0] += left * __shfl_sync(~0U, b, 2 * member * depth + k);
        c[1] += left * __shfl_sync(~0U, b, (2 * member + 1) * depth + k);
    }
}

/// Unlike __syncthreads, it lets warps arrive from different places. Those that have exited no longer count.
__device__ void barrier() {
    asm volatile("barrier.sync 0;" ::: "memory");
}

template <class T>
using Diagonal = T[panel][panel]; // by column
template <class T>
using SharedPanel = T[panel][lanes + depth]; // by column, padded against bank conflicts

/// One warp's panel, in the layout of C.
template <class T>
struct Panel {
    T tiles[lanes / tile][panel / tile][2];

    /// Calls `visit(row, col, element)` for each of the lane's elements.
    template <class Visit>
    __device__ void for_each(Visit visit) {
#pragma unroll
        for (int i = 0; i < panel; ++i) {
            const int down = i / 4;
            const int across = i / 2 % 2;
            visit(down * tile + threadIdx.x / depth, across * tile + threadIdx.x % depth * 2 + i % 2,
                  tiles[down][across][i % 2]);
        }
    }

    /// Waits for the panel numbered `step`, and subtracts its product with the block of L that joins the two.
    __device__ void eliminate(const Strided<const T>& l, int step, const SharedPanel<T>& solved) {
        const int group = threadIdx.x / depth;
        const int member = threadIdx.x % depth;
        T factors[panel / depth][panel / tile]; // fetched first, so that the wait hides the latency
#pragma unroll
        for (int i = 0; i < panel / depth * 2; ++i) {
            const int row = threadIdx.y * panel + i % 2 * tile + group;
            factors[i / 2][i % 2] = row < l.rows ? -l(row, step * panel + i / 2 * depth + member) : 0;
        }
        barrier();
#pragma unroll
        for (int k = 0; k < panel / depth; ++k) {
#pragma unroll
            for (int down = 0; down < lanes / tile; ++down) {
                const T known = solved[k * depth + member][down * tile + group];
                multiply_add(known, factors[k][0], tiles[down][0]);
                multiply_add(known, factors[k][1], tiles[down][1]);
            }
        }
    }
};

/// Reads the warp's diagonal block, with reciprocals on its diagonal. Beyond its edge, L continues as the identity.
template <class T>
__device__ void fetch(const Strided<const T>& l, bool is_unit, Diagonal<T>& diagonal) {
    const int first = threadIdx.y * panel;
    const int row = threadIdx.x % panel;
#pragma unroll
    for (int col = threadIdx.x / panel; col < panel; col += lanes / panel) {
        const bool is_stored = first + row < l.rows && (col < row || (col == row && !is_unit));
        diagonal[col][row] = is_stored ? l(first + row, first + col) : T(row == col);
    }
    __syncwarp();
    if (threadIdx.x < panel) diagonal[row][row] = 1 / diagonal[row][row];
}

/// Solves in place, a row to a lane.
template <class T>
__device__ void substitute(const Diagonal<T>& diagonal, SharedPanel<T>& shared) {
    T x[panel];
#pragma unroll
    for (int col = 0; col < panel; ++col) x[col] = shared[col][threadIdx.x];
#pragma unroll
    for (int col = 0; col < panel; ++col) {
        shared[col][threadIdx.x] = x[col] *= diagonal[col][col];
#pragma unroll
        for (int later = col + 1; later < panel; ++later) x[later] -= x[col] * diagonal[col][later];
    }
}

template <class T>
__global__ void __launch_bounds__(max_warps* lanes, 2) solve(Strided<const T> l, bool is_unit, Strided<T> b) {
    __shared__ Diagonal<T> diagonals[max_warps];
    __shared__ SharedPanel<T> solved[2]; // two, so that one barrier a step is enough
    const int warp = threadIdx.y;
    const int top = blockIdx.x * lanes;
    const Strided<T> own{&b(top, warp * panel), b.rows - top, b.cols - warp * panel, b.down, b.across};

    Panel<T> x;
    x.for_each([&](int row, int col, T& element) { element = row < own.rows && col < own.cols ? own(row, col) : 0; });
    fetch(l, is_unit, diagonals[warp]);
    for (int step = 0; step < warp; ++step) x.eliminate(l, step, solved[step % 2]);

    SharedPanel<T>& result = solved[warp % 2];
    x.for_each([&](int row, int col, T& element) { result[col][row] = element; });
    __syncwarp();
    substitute(diagonals[warp], result);
    barrier();
    // The next barrier waits for this warp to exit, so `result` is not reused before that.
    x.for_each([&](int row, int col, T& /*element*/) {
        if (row < own.rows && col < own.cols) own(row, col) = result[col][row];
    });
}

} // namespace

template <class T>
void launch_trsm(cudaStream_t stream, TrsmForm form, DeviceMatrix<const T> t, DeviceMatrix<T> b) {
    auto l = Strided<const T>::of(t, form.is_left == form.is_transposed);
    auto x = Strided<T>::of(b, form.is_left);
    if (!form.is_forward) {
        l = l.rows_reversed().cols_reversed();
        x = x.cols_reversed();
    }
    const unsigned strips = (static_cast<unsigned>(x.rows) + lanes - 1) / lanes;
    const unsigned warps = (static_cast<unsigned>(x.cols) + panel - 1) / panel;
    solve<T><<<strips, dim3{lanes, warps}, 0, stream>>>(l, form.is_unit, x);
}

template void launch_trsm(cudaStream_t, TrsmForm, DeviceMatrix<const float>, DeviceMatrix<float>);
template void launch_trsm(cudaStream_t, TrsmForm, DeviceMatrix<const double>, DeviceMatrix<double>);

} // namespace yoke::linalg::dense
