#include "linalg/dense/operations.hpp"
#include "linalg/instantiate.hpp"
#include "linalg/opencl/kernels.hpp"

#include <clblast.h>
#include <fmt/format.h>

#include <climits>
#include <limits>

namespace yoke::linalg {
namespace {

/// A buffer that starts at a tile, or just before. CLBlast counts elements in an `int`, which may not reach the tile
/// from the start of Yoke's buffer, and it has to copy a matrix whose offset is not 0.
template <class T>
class TileBuffer {
public:
    TileBuffer(opencl::Context& device, DeviceMatrix<T> tile) {
        cl_uint alignment_bits = 0;
        opencl::check(clGetDeviceInfo(device.device(), CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(alignment_bits),
                                      &alignment_bits, nullptr));
        const opencl::Location location = device.locate(tile.data());
        const std::size_t before = location.offset % (alignment_bits / CHAR_BIT);
        const std::size_t elements = (tile.cols() - 1) * tile.ld() + tile.rows();
        offset = before / sizeof(T);
        if (offset + elements > std::numeric_limits<cl_int>::max()) {
            throw CapacityError{fmt::format("a tile of {} elements is too large for CLBlast", elements)};
        }
        const cl_buffer_region region{location.offset - before, before + elements * sizeof(T)};
        cl_int status = CL_SUCCESS;
        buffer.reset(clCreateSubBuffer(location.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
        opencl::check(status, "creating a sub-buffer for CLBlast");
    }

    std::unique_ptr<std::remove_pointer_t<cl_mem>, decltype(&clReleaseMemObject)> buffer{nullptr, clReleaseMemObject};
    std::size_t offset;
};

clblast::Transpose for_clblast(Op op) {
    if (op == Op::none) return clblast::Transpose::kNo;
    return op == Op::transpose ? clblast::Transpose::kYes : clblast::Transpose::kConjugate;
}

} // namespace

template <Number T>
void Kernel<dense::Gemm<T>, opencl::Target>::operator()(opencl::Context& device, const Product<T>& product,
                                                        DeviceMatrix<const T> a, DeviceMatrix<const T> b,
                                                        DeviceMatrix<T> c) const {
    const TileBuffer left{device, a};
    const TileBuffer right{device, b};
    const TileBuffer result{device, c};
    cl_command_queue queue = device.queue();
    cl_event last = nullptr;
    const clblast::StatusCode status =
        clblast::Gemm<T>(clblast::Layout::kColMajor, for_clblast(product.a), for_clblast(product.b), c.rows(), c.cols(),
                         product.a == Op::none ? a.cols() : a.rows(), product.alpha, left.buffer.get(), left.offset,
                         a.ld(), right.buffer.get(), right.offset, b.ld(), product.beta, result.buffer.get(),
                         result.offset, c.ld(), &queue, &last);
    opencl::check(static_cast<cl_int>(status), "CLBlast's gemm");
    device.watch(last);
    clReleaseEvent(last);
}

YOKE_INSTANTIATE_FOR_NUMBERS(dense::Gemm, opencl::Target);

} // namespace yoke::linalg
