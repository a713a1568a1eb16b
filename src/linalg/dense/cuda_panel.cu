// A thread has one row, and holds a strip of its columns in registers. For each column, every block posts its best row
// and reads all the others', so choosing a pivot takes one trip through the cache. Rows stay in place until the end;
// meanwhile each thread follows the position that its row would have.

#include "cuda_panel.hpp"

namespace yoke::linalg::dense {
namespace {

constexpr int strip = 32; // also the lanes of a warp
constexpr int leaf_warps = 16;
constexpr int leaf_threads = leaf_warps * strip;
constexpr int max_blocks = 2 * strip;
constexpr int leaf_width = max_leaf_width;

using Key = unsigned long long;

/// Orders candidates by magnitude, with NaN on top. 0 stands for none.
__device__ Key key_of(double value, bool exists) {
    return exists ? static_cast<Key>(__double_as_longlong(fabs(value))) + 1 : 0;
}

/// Leaves the largest of the warp's keys in `key`, and returns the first lane that had it.
__device__ int best_lane(Key& key) {
    const Key own = key;
#if __CUDA_ARCH__ >= 800
    const unsigned high = __reduce_max_sync(~0U, static_cast<unsigned>(own >> 32));
    key = Key{high} << 32 | __reduce_max_sync(~0U, own >> 32 == high ? static_cast<unsigned>(own) : 0);
#else
    for (int distance = strip / 2; distance > 0; distance /= 2) key = max(key, __shfl_xor_sync(~0U, key, distance));
#endif
    return __ffs(__ballot_sync(~0U, own == key)) - 1;
}

/// One element of a block's best row. It is read and written whole, so it needs no flag or fence.
struct alignas(16) Packet {
    double value;
    int position;  ///< Negative if the block has no row left.
    unsigned mark; ///< The step times `leaf_threads`, plus the row's thread.

    __device__ void post(Packet* to) const {
        const Key rest = Key{mark} << 32 | static_cast<unsigned>(position);
        asm volatile("{ .reg .b128 p; mov.b128 p, {%1, %2}; st.relaxed.gpu.global.b128 [%0], p; }" ::"l"(to),
                     "l"(__double_as_longlong(value)), "l"(rest)
                     : "memory");
    }
    __device__ static Packet peek(const Packet* from) {
        long long value = 0;
        Key rest = 0;
        asm volatile("{ .reg .b128 p; ld.relaxed.gpu.global.b128 p, [%2]; mov.b128 {%0, %1}, p; }"
                     : "=l"(value), "=l"(rest)
                     : "l"(from)
                     : "memory");
        return {__longlong_as_double(value), static_cast<int>(rest), static_cast<unsigned>(rest >> 32)};
    }
};

struct Mailbox {
    Packet offers[2][max_blocks][strip]; // two sets take turns, as a block is never more than a step ahead
    unsigned arrivals;
};
static_assert(sizeof(Mailbox) <= leaf_mailbox_bytes);

/// Waits for all blocks, and makes their writes visible. Launches with one mailbox have the same number of blocks.
__device__ void meet(Mailbox& mailbox) {
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        const unsigned all_arrived = (atomicAdd(&mailbox.arrivals, 1) / gridDim.x + 1) * gridDim.x;
        while (*static_cast<volatile unsigned*>(&mailbox.arrivals) < all_arrived) {
        }
        __threadfence();
    }
    __syncthreads();
}

template <class T>
struct alignas(16) LeafShared {
    union {
        T offers[max_blocks][strip + 2]; // padded against bank conflicts
        T u[leaf_width - strip][strip + 2];
    };
    T l[strip][strip];
    T best_row[strip];
    Key warp_keys[leaf_warps];
    int offer_positions[max_blocks];
    int offer_rows[max_blocks];
    int sources[leaf_width];      ///< The row that each pivot came from.
    int destinations[leaf_width]; ///< The position of each row of the top square.
};

/// One thread's part. Rows and columns count from the leaf's corner.
template <class T>
struct LeafThread {
    /// Posts the block's best row for this step.
    __device__ void offer(const T (&x)[strip], bool is_live, unsigned step) {
        Key key = key_of(x[0], is_live);
        const int best_in_warp = best_lane(key);
        if (lane == 0) shared.warp_keys[warp] = key;
        __syncthreads();
        key = lane < leaf_warps ? shared.warp_keys[lane] : 0;
        if (best_lane(key) != warp) return;
        // The row is spread over the warp, which posts it with one store.
        if (lane == best_in_warp) {
#pragma unroll
            for (int i = 0; i < strip; ++i) shared.best_row[i] = x[i];
        }
        __syncwarp();
        const int offered = __shfl_sync(~0U, is_live ? position : -1, best_in_warp);
        Packet{shared.best_row[lane], offered, step * leaf_threads + warp * strip + best_in_warp}.post(
            &mailbox.offers[step % 2][blockIdx.x][lane]);
    }

    /// Reads all the blocks' rows, and returns the block with the best.
    __device__ int choose(unsigned step) {
        const int blocks = gridDim.x;
        for (int pair = 2 * warp; pair < blocks; pair += 2 * leaf_warps) {
            const int from[2]{pair, min(pair + 1, blocks - 1)};
            Packet got[2];
            do {
                for (int i = 0; i < 2; ++i) got[i] = Packet::peek(&mailbox.offers[step % 2][from[i]][lane]);
            } while (got[0].mark / leaf_threads != step || got[1].mark / leaf_threads != step);
            for (int i = 0; i < 2; ++i) {
                shared.offers[from[i]][lane] = static_cast<T>(got[i].value);
                if (lane > 0) continue;
                shared.offer_positions[from[i]] = got[i].position;
                shared.offer_rows[from[i]] = from[i] * leaf_threads + got[i].mark % leaf_threads;
            }
        }
        __syncthreads();
        const auto key_at = [&](int block) {
            return key_of(shared.offers[block][0], block < blocks && shared.offer_positions[block] >= 0);
        };
        Key key = max(key_at(lane), key_at(lane + strip));
        const int best = best_lane(key);
        return blocks <= strip || key_at(best) == key ? best : best + strip;
    }

    /// Factors the columns from `begin` to `end`, which are at most a strip.
    __device__ void factor(int begin, int end, int offset, int* sequence) {
        T x[strip]; // shifted at each step, so that the current column is always the first
#pragma unroll
        for (int i = 0; i < strip; ++i) x[i] = has_row && begin + i < end ? a(row, begin + i) : 0;
#pragma unroll 1
        for (int col = begin; col < end; ++col) {
            offer(x, has_row && position >= col, offset + col + 1);
            const int block = choose(offset + col + 1);
            const int chosen = shared.offer_positions[block];
            const auto moved = [&](int at) { return at == col ? chosen : at == chosen ? col : at; };
            position = moved(position);
            if (threadIdx.x < leaf_width) shared.destinations[threadIdx.x] = moved(shared.destinations[threadIdx.x]);
            if (threadIdx.x == leaf_threads - 1) {
                shared.sources[col] = shared.offer_rows[block];
                if (blockIdx.x == 0) sequence[offset + col] = offset + chosen + 1;
            }

            const T* pivot_row = shared.offers[block];
            const bool is_below = has_row && position > col && pivot_row[0] != 0;
            const T multiplier = is_below ? x[0] / pivot_row[0] : 0;
            if (has_row) a(row, col) = is_below ? multiplier : x[0];
#pragma unroll
            for (int i = 1; i < strip; ++i) x[i - 1] = x[i] - multiplier * pivot_row[i];
        }
    }

    /// Every block solves for the rows of U that are right of the strip at `begin`.
    __device__ void solve(int begin, int rest) {
        meet(mailbox);
        const int source = shared.sources[begin + lane];
#pragma unroll 4
        for (int col = warp; col < strip + rest; col += leaf_warps) {
            (col < strip ? shared.l[col] : shared.u[col - strip])[lane] = a(source, begin + col);
        }
        meet(mailbox); // before the rows' own threads overwrite them
        if (threadIdx.x < rest) {
            T x[strip];
#pragma unroll
            for (int i = 0; i < strip; ++i) x[i] = shared.u[threadIdx.x][i];
#pragma unroll
            for (int k = 0; k < strip; ++k) {
                shared.u[threadIdx.x][k] = x[k];
#pragma unroll
                for (int i = k + 1; i < strip; ++i) x[i] -= shared.l[k][i] * x[k];
            }
        }
        __syncthreads();
    }

    /// Updates the thread's row right of the strip at `begin`.
    __device__ void update(int begin, int rest) {
        if (!has_row || position < begin) return;
        const DeviceMatrix<T> right = a.block(row, begin + strip, 1, rest);
        if (position < begin + strip) {
            for (int col = 0; col < rest; ++col) right(0, col) = shared.u[col][position - begin];
            return;
        }
        T l[strip];
#pragma unroll
        for (int k = 0; k < strip; ++k) l[k] = a(row, begin + k);
        constexpr int group = 4; // columns whose loads overlap
        for (int first = 0; first < rest; first += group) {
            T sums[group];
#pragma unroll
            for (int i = 0; i < group; ++i) sums[i] = first + i < rest ? right(0, first + i) : 0;
#pragma unroll
            for (int i = 0; i < group; ++i) {
#pragma unroll
                for (int k = 0; k < strip; ++k) sums[i] -= l[k] * shared.u[first + i][k];
                if (first + i < rest) right(0, first + i) = sums[i];
            }
        }
    }

    /// Moves the rows to their positions, with a warp for each column of `rows`.
    __device__ void move(DeviceMatrix<T> rows) {
        constexpr int each = leaf_width / strip;
        const int width = a.cols();
        meet(mailbox);
        for (unsigned col = blockIdx.x * leaf_warps + warp; col < rows.cols(); col += gridDim.x * leaf_warps) {
            T rising[each];
            T sinking[each];
#pragma unroll
            for (int i = 0; i < each; ++i) {
                const int top = min(i * strip + lane, width - 1);
                rising[i] = rows(shared.sources[top], col);
                sinking[i] = rows(top, col);
            }
            __syncwarp();
#pragma unroll
            for (int i = 0; i < each; ++i) {
                const int top = i * strip + lane;
                if (top < width) rows(top, col) = rising[i];
                if (top < width && shared.destinations[top] >= width) rows(shared.destinations[top], col) = sinking[i];
            }
        }
    }

    DeviceMatrix<T> a;
    Mailbox& mailbox;
    LeafShared<T>& shared;
    int lane = threadIdx.x % strip;
    int warp = threadIdx.x / strip;
    int row = blockIdx.x * leaf_threads + threadIdx.x;
    bool has_row = row < a.rows();
    int position = row;
};

template <class T>
__global__ void __launch_bounds__(leaf_threads, 1)
    factor_leaf(DeviceMatrix<T> panel, int first, int width, int* sequence, Mailbox* mailbox) {
    __shared__ LeafShared<T> shared;
    const DeviceMatrix<T> rows = panel.block(first, 0, panel.rows() - first, panel.cols());
    LeafThread<T> thread{rows.block(0, first, rows.rows(), width), *mailbox, shared};
    if (threadIdx.x < leaf_width) shared.destinations[threadIdx.x] = threadIdx.x;
    for (int begin = 0; begin < width; begin += strip) {
        thread.factor(begin, min(begin + strip, width), first, sequence);
        if (const int rest = width - begin - strip; rest > 0) {
            thread.solve(begin, rest);
            thread.update(begin, rest);
        }
    }
    thread.move(rows);
}

unsigned leaf_blocks(std::size_t rows) {
    return static_cast<unsigned>((rows + leaf_threads - 1) / leaf_threads);
}

} // namespace

bool leaf_fits(std::size_t rows) {
    int device = 0;
    int multiprocessors = 0;
    int cooperates = 0;
    // If one of these fails, so does what the caller does in place of a leaf.
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    cudaDeviceGetAttribute(&cooperates, cudaDevAttrCooperativeLaunch, device);
    return cooperates != 0 && leaf_blocks(rows) <= static_cast<unsigned>(min(max_blocks, multiprocessors));
}

template <class T>
cudaError_t launch_leaf(cudaStream_t stream, DeviceMatrix<T> panel, std::size_t first, std::size_t width, int* sequence,
                        void* mailbox) {
    // The blocks wait for each other, so they must all be running.
    cudaLaunchAttribute together{cudaLaunchAttributeCooperative};
    together.val.cooperative = 1;
    const cudaLaunchConfig_t config{leaf_blocks(panel.rows()), leaf_threads, 0, stream, &together, 1};
    return cudaLaunchKernelEx(&config, factor_leaf<T>, panel, static_cast<int>(first), static_cast<int>(width),
                              sequence, static_cast<Mailbox*>(mailbox));
}

template cudaError_t launch_leaf(cudaStream_t, DeviceMatrix<float>, std::size_t, std::size_t, int*, void*);
template cudaError_t launch_leaf(cudaStream_t, DeviceMatrix<double>, std::size_t, std::size_t, int*, void*);

} // namespace yoke::linalg::dense
