#include "cuda_kernels.hpp"

namespace yoke::linalg {
namespace {

template <Number T>
constexpr T one = 1;
template <Number T>
constexpr T minus_one = -1;

} // namespace

template <Number T>
void CudaKernels<T>::gemm(In a, In b, InOut c) const {
    const Dimensions left{a};
    const Dimensions right{b};
    constexpr auto call = routine<T>(cublasSgemm, cublasDgemm);
    cuda::check(call(gpu_->blas(), CUBLAS_OP_N, CUBLAS_OP_T, left.rows, right.rows, left.cols, &minus_one<T>, a.data(),
                     left.ld, b.data(), right.ld, &one<T>, c.data(), Dimensions{c}.ld));
}

template <Number T>
void CudaKernels<T>::syrk(In a, InOut c) const {
    const Dimensions panel{a};
    constexpr auto call = routine<T>(cublasSsyrk, cublasDsyrk);
    cuda::check(call(gpu_->blas(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, panel.rows, panel.cols, &minus_one<T>, a.data(),
                     panel.ld, &one<T>, c.data(), Dimensions{c}.ld));
}

template <Number T>
void CudaKernels<T>::trsm(In l, InOut b) const {
    launch_trsm(gpu_->stream(), l, b);
}

template <Number T>
void CudaKernels<T>::potrf(InOut a, std::size_t first_column) const {
    constexpr auto measure = routine<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize);
    constexpr auto factor = routine<T>(cusolverDnSpotrf, cusolverDnDpotrf);
    constexpr auto copy = routine<T>(cublasScopy, cublasDcopy);
    const Dimensions tile{a};

    int elements = 0;
    cuda::check(measure(gpu_->solver(), CUBLAS_FILL_MODE_LOWER, tile.rows, a.data(), tile.ld, &elements));
    auto* workspace = static_cast<T*>(gpu_->workspace(static_cast<std::size_t>(elements) * sizeof(T)));

    // The report is the factor's diagonal, followed by cuSOLVER's info.
    const std::size_t count = a.rows();
    std::byte* report = gpu_->report(count * sizeof(T) + sizeof(int), [=](std::span<const std::byte> bytes) {
        const int info = *reinterpret_cast<const int*>(&bytes[count * sizeof(T)]);
        check_pivots(info, reinterpret_cast<const T*>(bytes.data()), count, 1, first_column);
    });
    cuda::check(factor(gpu_->solver(), CUBLAS_FILL_MODE_LOWER, tile.rows, a.data(), tile.ld, workspace, elements,
                       reinterpret_cast<int*>(report + count * sizeof(T))));
    cuda::check(copy(gpu_->blas(), tile.rows, a.data(), tile.ld + 1, reinterpret_cast<T*>(report), 1));
}

template class CudaKernels<float>;
template class CudaKernels<double>;

} // namespace yoke::linalg
