#include "cpu_kernels.hpp"

#include <cblas.h>
#include <lapacke.h>

namespace yoke::linalg {

template <Number T>
void CpuKernels<T>::gemm(In a, In b, InOut c) {
    const Dimensions left{a};
    const Dimensions right{b};
    routine<T>(cblas_sgemm, cblas_dgemm)(CblasColMajor, CblasNoTrans, CblasTrans, left.rows, right.rows, left.cols, -1,
                                         a.data(), left.ld, b.data(), right.ld, 1, c.data(), Dimensions{c}.ld);
}

template <Number T>
void CpuKernels<T>::syrk(In a, InOut c) {
    const Dimensions panel{a};
    routine<T>(cblas_ssyrk, cblas_dsyrk)(CblasColMajor, CblasLower, CblasNoTrans, panel.rows, panel.cols, -1, a.data(),
                                         panel.ld, 1, c.data(), Dimensions{c}.ld);
}

template <Number T>
void CpuKernels<T>::trsm(In l, InOut b) {
    const Dimensions panel{b};
    routine<T>(cblas_strsm, cblas_dtrsm)(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, panel.rows,
                                         panel.cols, 1, l.data(), Dimensions{l}.ld, b.data(), panel.ld);
}

template <Number T>
void CpuKernels<T>::potrf(InOut a, std::size_t first_column) {
    const Dimensions tile{a};
    const int info =
        routine<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work)(LAPACK_COL_MAJOR, 'L', tile.rows, a.data(), tile.ld);
    check_pivots(info, a.data(), a.rows(), a.ld() + 1, first_column);
}

template struct CpuKernels<float>;
template struct CpuKernels<double>;

} // namespace yoke::linalg
