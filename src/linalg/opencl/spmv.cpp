#include "linalg/opencl/programs.hpp"

namespace yoke::linalg {

template <Real T>
void Kernel<Spmv<T>, opencl::Target>::operator()(opencl::Context& device, T alpha, SparseTile<const T> a,
                                                 DeviceSpan<const T> x, T beta, DeviceSpan<T> y) const {
    constexpr std::string_view source =
#include "spmv.cl.inc"
        ;
    static const opencl::Program program = program_for<T>(source, fmt::format("-D MAX_SEGMENT={}", max_segment));
    static const opencl::Kernel product{program, "product"};
    static const opencl::Kernel add_pieces{program, "add_pieces"};

    T* pieces = a.longest_row > max_segment ? static_cast<T*>(device.workspace(a.segments * sizeof(T))) : nullptr;
    const std::size_t group = team_for(device, product);
    device.launch(product, {a.segments * group, group}, alpha, a.cuts, a.offsets, a.columns, a.values, x, beta, y,
                  pieces);
    if (pieces)
        device.launch(add_pieces, {a.segments, team_for(device, add_pieces)}, a.segments, a.cuts, a.offsets, pieces, y);
}

template struct Kernel<Spmv<float>, opencl::Target>;
template struct Kernel<Spmv<double>, opencl::Target>;

} // namespace yoke::linalg
