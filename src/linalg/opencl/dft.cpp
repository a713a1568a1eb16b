#include "linalg/opencl/programs.hpp"

namespace yoke::linalg {

template <Complex T>
void Kernel<Dft<T>, opencl::Target>::operator()(opencl::Context& device, DftBlock block, DeviceSpan<const T> x,
                                                DeviceSpan<T> y) const {
    constexpr std::string_view source =
#include "dft.cl.inc"
        ;
    static const opencl::Kernel kernel{program_for<T>(source), "dft"};
    // A block has few outputs, and small groups spread them over more of the device.
    const std::size_t group = std::min<std::size_t>(team_for(device, kernel), 64);
    device.launch(kernel, {y.size(), group}, block.n, block.first, y.size(), cl_int{block.backward}, x, y);
}

template struct Kernel<Dft<std::complex<float>>, opencl::Target>;
template struct Kernel<Dft<std::complex<double>>, opencl::Target>;

} // namespace yoke::linalg
