#include "linalg/dft/operations.hpp"

#include <yoke/loops.hpp>

namespace yoke::linalg {

template <Complex T>
void Kernel<Dft<T>, cuda::Target>::operator()(cuda::Context& gpu, DftBlock block, DeviceSpan<const T> x,
                                              DeviceSpan<T> y) const {
    loop::for_each(gpu, Range{0, y.size()}, DftBody<RealOf<T>>{}, block, parts_of(x.data()), parts_of(y.data()));
}

template struct Kernel<Dft<std::complex<float>>, cuda::Target>;
template struct Kernel<Dft<std::complex<double>>, cuda::Target>;

} // namespace yoke::linalg
