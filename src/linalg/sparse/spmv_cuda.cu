// A block takes one segment at a time (tile.hpp). It multiplies all the entries, with coalesced loads whatever the
// lengths of the rows, and then sums each row from shared memory.

#include "linalg/sparse/operations.hpp"
#include "linalg/sparse/spmv_cuda.cuh"
#include "linalg/vector/instantiate.hpp"

namespace yoke::linalg {
namespace {

constexpr int items_per_thread = max_segment / block_threads;

template <class T>
struct Staged {
    T products[max_segment];
    int bounds[max_segment + 1]; ///< Where each row starts among the products, and the last one ends.
};

template <class T>
__device__ void stage(const SparseProduct<T>& product, SegmentCut from, int rows, int entries, Staged<T>& staged) {
    const SparseTile<const T>& a = product.a;
    // Loads come in independent groups, so that their latencies overlap.
    int columns[items_per_thread];
    int ends[items_per_thread];
    T values[items_per_thread];
    for (int item = 0, i = threadIdx.x; item < items_per_thread; ++item, i += block_threads) {
        if (i < entries) columns[item] = a.columns[from.entry + i];
        if (i < entries) values[item] = a.values[from.entry + i];
        if (i < rows) ends[item] = a.offsets[from.row + i + 1];
    }
    for (int item = 0, i = threadIdx.x; item < items_per_thread; ++item, i += block_threads) {
        if (i < entries) values[item] = times(values[item], product.x[columns[item]]);
    }
    __syncthreads(); // the segment before this one is finished
    for (int item = 0, i = threadIdx.x; item < items_per_thread; ++item, i += block_threads) {
        if (i < entries) staged.products[i] = values[item];
        if (i < rows) staged.bounds[i + 1] = min(ends[item] - from.entry, entries);
    }
    if (threadIdx.x == 0) staged.bounds[0] = 0;
    __syncthreads();
}

/// The sum from `begin` to `end`, by a group of `lanes` threads. The whole warp calls it.
template <class T>
__device__ T sum_range(const T* values, int begin, int end, int lanes) {
    T sum{0};
    for (int i = begin + (threadIdx.x & (lanes - 1)); i < end; i += lanes) sum += values[i];
    return lane_sum(sum, lanes);
}

/// As `sum_range`, for the first thread of the group, but the whole warp helps with a range that is long.
template <class T>
__device__ T sum_row(const T* values, int begin, int end, int lanes) {
    constexpr int most_per_lane = 16;
    const int lane = threadIdx.x % warp_threads;
    const bool is_long = end - begin > most_per_lane * lanes;
    T sum = sum_range(values, begin, is_long ? begin : end, lanes);
    for (unsigned left = __ballot_sync(whole_warp, is_long && (lane & (lanes - 1)) == 0); left != 0; left &= left - 1) {
        const int owner = __ffs(static_cast<int>(left)) - 1;
        const T whole =
            sum_range(values, __shfl_sync(whole_warp, begin, owner), __shfl_sync(whole_warp, end, owner), warp_threads);
        if (lane == owner) sum = whole;
    }
    return sum;
}

/// The sum of a segment that ends inside a row goes to `pieces`.
template <class T>
__global__ void __launch_bounds__(block_threads) product_kernel(const SparseProduct<T> product, T* pieces) {
    __shared__ alignas(Staged<T>) std::byte storage[sizeof(Staged<T>)]; // complex numbers have a constructor
    auto& staged = *reinterpret_cast<Staged<T>*>(storage);
    double weighted = 0;
    for (unsigned segment = blockIdx.x; segment < product.a.segments; segment += gridDim.x) {
        const SegmentCut from = product.a.cuts[segment];
        const SegmentCut to = product.a.cuts[segment + 1];
        const int rows = max(to.row - from.row, 1);
        stage(product, from, rows, to.entry - from.entry, staged);

        // As many threads for each row as there are to spare, up to a warp.
        const int shift = min(31 - __clz(max(block_threads / rows, 1)), 5);
        const int lanes = 1 << shift;
        for (int first = 0; first < rows; first += block_threads >> shift) {
            const int row = first + (threadIdx.x >> shift);
            const T sum =
                sum_row(staged.products, staged.bounds[min(row, rows)], staged.bounds[min(row + 1, rows)], lanes);
            if (row >= rows || (threadIdx.x & (lanes - 1)) != 0) continue;
            if (product.sum) weighted += inner(product.weights[from.row + row], sum);
            const T scaled = times(product.alpha, sum);
            if (to.row == from.row) {
                pieces[segment] = scaled;
            } else {
                T& result = product.y[from.row + row];
                result = product.beta == T{0} ? scaled : scaled + times(product.beta, result);
            }
        }
    }
    if (product.sum) store_term(weighted, *product.sum);
}

/// A warp looks at each segment. If a long row starts there, it adds that row's pieces to its result.
template <class T>
__global__ void add_pieces_kernel(const SparseTile<const T> a, const T* pieces, T* y) {
    const unsigned segment = blockIdx.x * (block_threads / warp_threads) + threadIdx.x / warp_threads;
    if (segment >= a.segments) return;
    const SegmentCut from = a.cuts[segment];
    if (a.cuts[segment + 1].row != from.row || a.offsets[from.row] != from.entry) return;
    const int count = (a.offsets[from.row + 1] - from.entry - 1) / max_segment;
    const T sum = sum_range(pieces + segment, 0, count, warp_threads);
    if (threadIdx.x % warp_threads == 0) y[from.row] += sum;
}

template <Number T>
constexpr cudaDataType cuda_type = std::same_as<T, float>                 ? CUDA_R_32F
                                   : std::same_as<T, double>              ? CUDA_R_64F
                                   : std::same_as<T, std::complex<float>> ? CUDA_C_32F
                                                                          : CUDA_C_64F;

/// Owns what `create(&descriptor, arguments...)` makes.
template <class Descriptor, class Owned, class... Parameters>
auto describe(cusparseStatus_t (*create)(Descriptor**, Parameters...), cusparseStatus_t (*destroy)(Owned*),
              std::type_identity_t<Parameters>... arguments) {
    Descriptor* descriptor = nullptr;
    cuda::check(create(&descriptor, arguments...));
    return std::unique_ptr<Descriptor, decltype(destroy)>{descriptor, destroy};
}

template <Number T>
void multiply_with_cusparse(cuda::Context& gpu, Native<T> alpha, const SparseTile<const T>& a, const T* x,
                            Native<T> beta, T* y) {
    const auto matrix =
        describe(cusparseCreateConstCsr, cusparseDestroySpMat, a.rows, a.cols, a.non_zeros, a.offsets, a.columns,
                 a.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, cuda_type<T>);
    const auto in = describe(cusparseCreateConstDnVec, cusparseDestroyDnVec, a.cols, x, cuda_type<T>);
    const auto out = describe(cusparseCreateDnVec, cusparseDestroyDnVec, a.rows, y, cuda_type<T>);
    const auto call = [&](auto routine, auto last) {
        cuda::check(routine(gpu.sparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha, matrix.get(), in.get(), &beta,
                            out.get(), cuda_type<T>, CUSPARSE_SPMV_ALG_DEFAULT, last));
    };
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    call(cusparseSpMV, gpu.workspace(bytes));
}

} // namespace

template <class T>
void launch_product(cuda::Context& gpu, const SparseProduct<T>& product) {
    const std::size_t segments = product.a.segments;
    const bool has_pieces = product.a.longest_row > max_segment;
    T* pieces = has_pieces ? static_cast<T*>(gpu.workspace(segments * sizeof(T))) : nullptr;
    gpu.launch(product_kernel<T>, grid_for(segments, 1, product.sum ? PartialSums::max_terms : segments), product,
               pieces);
    if (has_pieces) {
        gpu.launch(add_pieces_kernel<T>, grid_for(segments, block_threads / warp_threads), product.a, pieces,
                   product.y);
    }
}

template <Number T>
void Kernel<Spmv<T>, cuda::Target>::operator()(cuda::Context& gpu, T alpha, SparseTile<const T> a,
                                               DeviceSpan<const T> x, T beta, DeviceSpan<T> y) const {
    // From this size on, describing the operands to cuSPARSE and its extra launches take no time worth counting.
    constexpr std::size_t large = std::size_t{1} << 24;
    if (a.non_zeros >= large) return multiply_with_cusparse(gpu, native(alpha), a, x.data(), native(beta), y.data());
    launch_product<Native<T>>(gpu, {native(alpha), native(a), native(x.data()), native(beta), native(y.data())});
}

template void launch_product(cuda::Context&, const SparseProduct<float>&);
template void launch_product(cuda::Context&, const SparseProduct<double>&);
template void launch_product(cuda::Context&, const SparseProduct<Native<std::complex<float>>>&);
template void launch_product(cuda::Context&, const SparseProduct<Native<std::complex<double>>>&);
YOKE_INSTANTIATE_FOR_NUMBERS(Spmv, cuda::Target);

} // namespace yoke::linalg
