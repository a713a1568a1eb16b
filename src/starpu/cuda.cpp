#include "codelet.hpp"
#include "devices.hpp"

#include <starpu_cublas_v2.h>
#include <starpu_cusolver.h>
#include <yoke/cuda.hpp>

#include <map>

// The legacy cublas.h cannot be included beside cublas_v2.h.
extern "C" cublasStatus_t cublasInit();                               // NOLINT(readability-identifier-naming): cuBLAS's
extern "C" cublasStatus_t cublasSetKernelStream(cudaStream_t stream); // NOLINT(readability-identifier-naming): cuBLAS's

namespace yoke::starpu {
namespace {

/// After `starpu_cublas_init`, a function may take it that the legacy API uses its stream.
std::atomic<bool> binds_legacy_cublas{false};

/// In StarPU, a mode that a function sets on its worker's handle lasts. Yoke would reset it for each task.
class BlasModes {
public:
    cublasHandle_t handle(cuda::Context& gpu) {
        if (in_use_) return in_use_;
        in_use_ = gpu.blas();
        cuda::check(cublasSetPointerMode(in_use_, pointers_));
        cuda::check(cublasSetMathMode(in_use_, math_));
        return in_use_;
    }
    void end_function() {
        if (!in_use_) return;
        cublasGetPointerMode(in_use_, &pointers_);
        cublasGetMathMode(std::exchange(in_use_, nullptr), &math_);
    }

private:
    cublasHandle_t in_use_ = nullptr;
    cublasPointerMode_t pointers_ = CUBLAS_POINTER_MODE_HOST;
    cublasMath_t math_ = CUBLAS_DEFAULT_MATH;
};
/// One thread calls all the functions of a GPU.
thread_local BlasModes blas_modes;

struct CudaBodies {
    template <std::size_t I>
    static void run(Call& call, AnyViews views, cuda::Context& gpu) {
        prefetch_task(*call.task);
        Frame frame{call.task};
        frame.cuda = &gpu;
        const starpu_codelet& codelet = *call.task->cl;
        // Yoke orders the work before it only on the stream, and such a function need not use that.
        if ((codelet.cuda_flags[I] & STARPU_CUDA_ASYNC) == 0) cuda::check(cudaStreamSynchronize(gpu.stream()));
        if (binds_legacy_cublas) cuda::check(cublasSetKernelStream(gpu.stream()));
        const std::unique_ptr<BlasModes, decltype([](BlasModes* modes) { modes->end_function(); })> ending{&blas_modes};
        run_function(frame, call, functions_of(codelet, STARPU_CUDA_WORKER)[I], views);
    }
};

cuda::Context* current_gpu() {
    return Frame::current() ? static_cast<cuda::Context*>(Frame::current()->cuda) : nullptr;
}

/// Outside a CUDA function it is one that the whole process shares, on the default stream; with no GPU, null.
template <auto Create, class Handle>
Handle library_handle(Handle (*get)(cuda::Context&)) {
    return or_abort([&]() -> Handle {
        if (current_gpu()) return get(*current_gpu());
        if (starpu_cuda_worker_get_count() == 0) return nullptr;
        static const auto shared = [] {
            Handle made = nullptr;
            cuda::check(Create(&made));
            return made;
        }();
        return shared;
    });
}

/// cuBLAS puts most of its start-up off until its first product, which would hold up a task and spoil its timing.
void start_cublas(void* /*arg*/) {
    or_abort([] {
        cuda::Context& gpu = *current_gpu();
        cuda::check(cublasInit());
        auto* cells = static_cast<float*>(gpu.workspace(2 * sizeof(float)));
        const float one = 1;
        cuda::check(
            cublasSgemm(gpu.blas(), CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, cells, 1, cells, 1, &one, cells + 1, 1));
    });
}

/// Clears the error, so that it does not fail a task.
bool succeeded(cudaError_t status) {
    if (status != cudaSuccess) cudaGetLastError();
    return status == cudaSuccess;
}

} // namespace

void add_cuda_bodies(DynamicCodelet<Call>& codelet, std::size_t count) {
    add_bodies<cuda::Target, CudaBodies>(codelet, count);
}

void* cuda_allocate(int device, std::size_t bytes) {
    int previous = 0;
    cuda::check(cudaGetDevice(&previous));
    cuda::check(cudaSetDevice(device));
    void* address = nullptr;
    const bool has_room = succeeded(cudaMalloc(&address, bytes));
    cuda::check(cudaSetDevice(previous));
    return has_room ? address : nullptr;
}

void cuda_free(void* address) {
    cuda::check(cudaFree(address));
}

void cuda_copy(const Copy& copy) {
    cudaStream_t stream = starpu_cuda_get_local_stream();
    cuda::check(copy.height == 1 ? cudaMemcpyAsync(copy.to, copy.from, copy.width, cudaMemcpyDefault, stream)
                                 : cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.width,
                                                     copy.height, cudaMemcpyDefault, stream));
    cuda::check(cudaStreamSynchronize(stream));
}

bool cuda_pin(void* address, std::size_t bytes) {
    return succeeded(cudaHostRegister(address, bytes, cudaHostRegisterPortable));
}

bool cuda_unpin(void* address) {
    return succeeded(cudaHostUnregister(address));
}

} // namespace yoke::starpu

using namespace yoke;
using namespace yoke::starpu;

cudaStream_t starpu_cuda_get_local_stream() {
    return current_gpu() ? or_abort([] { return current_gpu()->stream(); }) : nullptr;
}

const cudaDeviceProp* starpu_cuda_get_device_properties(unsigned workerid) {
    return or_abort([&]() -> const cudaDeviceProp* {
        const Worker& worker = session().worker(workerid);
        if (worker.type != STARPU_CUDA_WORKER) throw UsageError{worker.info.name + " is not a CUDA worker"};
        static std::mutex mutex;
        static auto& known = *new std::map<int, cudaDeviceProp>; // asking takes milliseconds
        const std::scoped_lock lock{mutex};
        const auto [entry, is_new] = known.try_emplace(worker.device);
        if (is_new) cuda::check(cudaGetDeviceProperties(&entry->second, worker.device));
        return &entry->second;
    });
}

cublasHandle_t starpu_cublas_get_local_handle() {
    return library_handle<&cublasCreate>(+[](cuda::Context& gpu) { return blas_modes.handle(gpu); });
}

cusolverDnHandle_t starpu_cusolverDn_get_local_handle() {
    return library_handle<&cusolverDnCreate>(+[](cuda::Context& gpu) { return gpu.solver(); });
}

void starpu_cublas_set_stream() {
    or_abort([] { cuda::check(cublasSetKernelStream(starpu_cuda_get_local_stream())); });
}

// The first handle that a GPU is asked for comes with those of its other streams.

void starpu_cublas_init() {
    starpu_execute_on_each_worker(&start_cublas, nullptr, STARPU_CUDA);
    binds_legacy_cublas = starpu_cuda_worker_get_count() > 0;
}

void starpu_cublas_shutdown() {
    binds_legacy_cublas = false;
}

void starpu_cusolver_init() {
    starpu_execute_on_each_worker([](void* /*arg*/) { starpu_cusolverDn_get_local_handle(); }, nullptr, STARPU_CUDA);
}
