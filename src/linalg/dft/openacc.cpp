#include <yoke/linalg/dft.hpp>

#include "linalg/dft/blocks.hpp"
#include "linalg/dft/openacc_regions.hpp"
#include "linalg/dft/operations.hpp"

#include <yoke/cuda.hpp>

#include <memory>

namespace yoke::linalg {
namespace {

/// Has what is put on `later` from now on wait for what is on `earlier`.
void order_streams(cudaStream_t earlier, cudaStream_t later) {
    cudaEvent_t event = nullptr;
    cuda::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner{event, cudaEventDestroy};
    cuda::check(cudaEventRecord(event, earlier));
    cuda::check(cudaStreamWaitEvent(later, event));
}

template <Complex T>
struct OpenAccDft {
    void operator()(cuda::Context& gpu, DftBlock block, DeviceSpan<const T> x, DeviceSpan<T> y) const {
        int ordinal = 0;
        cuda::check(cudaGetDevice(&ordinal));
        if (!openacc::select_gpu(ordinal)) {
            throw DeviceError{
                fmt::format("OpenACC cannot run on CUDA device {}; is libgomp's nvptx plug-in installed?", ordinal)};
        }
        // GCC destroys a stream that is given to `acc_set_cuda_stream`, so its own is spliced into the task's.
        const auto stream = static_cast<cudaStream_t>(openacc::stream());
        order_streams(gpu.stream(), stream);
        openacc::transform(block, y.size(), parts_of(x.data()), parts_of(y.data()));
        order_streams(stream, gpu.stream());
    }
};

} // namespace

template <Complex T>
void dft_openacc(Runtime& rt, const Vector<T>& x, const Vector<T>& y, DftOptions options) {
    static const Codelet codelet{fmt::format("{}dft_openacc", type_prefix<T>), on_cuda(OpenAccDft<T>{})};
    submit_dft(rt, codelet, x, y, options);
}

template void dft_openacc(Runtime&, const Vector<std::complex<float>>&, const Vector<std::complex<float>>&, DftOptions);
template void dft_openacc(Runtime&, const Vector<std::complex<double>>&, const Vector<std::complex<double>>&,
                          DftOptions);

} // namespace yoke::linalg
