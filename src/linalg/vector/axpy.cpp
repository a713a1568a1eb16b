#include "linalg/codelet.hpp"
#include "linalg/vector/blocks.hpp"
#include "linalg/vector/operations.hpp"

namespace yoke::linalg {

template <Number T>
void axpy(Runtime& rt, std::type_identity_t<T> alpha, const BlockVector<T>& x, const BlockVector<T>& y) {
    static const auto codelet = make_codelet<T, Axpy<T>>("axpy");
    require_cut_alike("axpy", x, y);
    if (alpha == T{0}) return; // as in BLAS, not even a NaN in x reaches y
    for (std::size_t block = 0; block < y.size(); ++block) {
        if (y[block].size() > 0) rt.submit(codelet, alpha, read(x[block]), read_write(y[block]));
    }
}

template void axpy(Runtime&, float, const BlockVector<float>&, const BlockVector<float>&);
template void axpy(Runtime&, double, const BlockVector<double>&, const BlockVector<double>&);
template void axpy(Runtime&, std::complex<float>, const BlockVector<std::complex<float>>&,
                   const BlockVector<std::complex<float>>&);
template void axpy(Runtime&, std::complex<double>, const BlockVector<std::complex<double>>&,
                   const BlockVector<std::complex<double>>&);

} // namespace yoke::linalg
