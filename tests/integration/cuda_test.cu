// The CUDA backend, on a real GPU.

#include "support/device_trace.hpp"
#include "support/gpu.hpp"
#include "support/loops.hpp"

#include <yoke/cuda.hpp>

namespace yoke::test {
namespace {

constexpr std::size_t count = 100'000;

Config with_gpus(std::size_t cpus) {
    Config config = machine(cpus);
    config.cuda_devices.reset();
    return config;
}

class Gpu : public testing::Test {
protected:
    void SetUp() override { SKIP_WITHOUT_GPU(); }
};

// Otherwise a backend that lost its GPUs would only have its tests skipped.
TEST(CudaBackend, HasAWorkerIfThereIsAGpu) {
    int devices = 0;
    EXPECT_EQ(has_gpu(), cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0);
}

__global__ void add_kernel(int value, DeviceSpan<int> xs) {
    for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < xs.size(); i += gridDim.x * blockDim.x) {
        xs[i] += value;
    }
}

__global__ void negate_kernel(DeviceMatrix<int> m) {
    for (std::size_t row = threadIdx.x; row < m.rows(); row += blockDim.x) m(row, blockIdx.x) *= -1;
}

__global__ void row_sums_kernel(DeviceCsr<const int, const int> a, DeviceSpan<int> sums) {
    const std::size_t row = threadIdx.x;
    sums[row] = 0;
    for (std::size_t k = a.row_begin(row); k < a.row_end(row); ++k) sums[row] += a.value(k) * int(a.column(k));
}

__global__ void store_kernel(int value, int* to) {
    *to = value;
}

template <class Body>
auto gpu_only(Body body) {
    return Codelet{"gpu only", on_cuda(body)};
}

const auto add_on_gpu = gpu_only(
    [](cuda::Context& gpu, int value, DeviceSpan<int> xs) { add_kernel<<<32, 256, 0, gpu.stream()>>>(value, xs); });

/// Adds 111 to each element, going from the GPU to the host and back.
void take_turns(Runtime& rt, const Vector<int>& v) {
    rt.submit(add_on_gpu, 1, read_write(v));
    rt.submit(add_to_all, 10, read_write(v));
    for (const auto& block : v.split(3)) rt.submit(add_on_gpu, 100, read_write(block));
    rt.wait();
}

TEST(CudaBackend, StartsWithOrWithoutAGpu) {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess) devices = 0;
    Runtime rt{with_gpus(1)};
    EXPECT_EQ(rt.workers().size(), 1 + static_cast<std::size_t>(devices));
    EXPECT_EQ(rt.async([] { return 1; }).get(), 1);

    Runtime without{machine(1)};
    EXPECT_THROW(without.submit(add_on_gpu, 1, write(without.vector<int>(1))), NoWorkerError);
}

TEST(CudaBackend, LoopsCompiledByNvccAlsoRunOnCpus) {
    Runtime rt{machine(2)};
    expect_each_index_once(rt);
    expect_minimum_of_diagonal(rt);
}

TEST_F(Gpu, LibraryHandlesAreBoundToTheTasksStream) {
    Runtime rt{with_gpus(0)};
    const auto bound = gpu_only([](cuda::Context& gpu) {
        std::array<cudaStream_t, 3> streams{};
        cuda::check(cublasGetStream(gpu.blas(), &streams[0]));
        cuda::check(cusolverDnGetStream(gpu.solver(), &streams[1]));
        cuda::check(cusparseGetStream(gpu.sparse(), &streams[2]));
        return std::count(streams.begin(), streams.end(), gpu.stream());
    });
    for (int i = 0; i < 16; ++i) EXPECT_EQ(rt.async(bound, Priority{i % 2}).get(), 3);
}

TEST_F(Gpu, ATaskInheritsNeitherModesNorUsedWorkspace) {
    Config config = with_gpus(0);
    config.overlaps_kernels = false;
    Runtime rt{config};
    const auto untidy = gpu_only([](cuda::Context& gpu) {
        cublasMath_t math{};
        cuda::check(cublasGetMathMode(gpu.blas(), &math));
        EXPECT_EQ(math, CUBLAS_DEFAULT_MATH);
        cuda::check(cublasSetMathMode(gpu.blas(), CUBLAS_TF32_TENSOR_OP_MATH));
        cuda::check(cublasGetMathMode(gpu.blas(), &math));
        EXPECT_EQ(math, CUBLAS_TF32_TENSOR_OP_MATH);

        auto* const first = static_cast<std::byte*>(gpu.workspace(300));
        EXPECT_EQ(gpu.workspace(1), first + 512);
        return first;
    });
    EXPECT_EQ(rt.async(untidy).get(), rt.async(untidy).get());
}

TEST_F(Gpu, BorrowsPageableAndPinnedMemory) {
    Runtime rt{with_gpus(1)};
    std::vector<int> pageable(count);
    std::vector<int, PinnedAllocator<int>> pooled(count, rt.pinned_allocator<int>());
    int* pinned = nullptr;
    cuda::check(cudaMallocHost(&pinned, count * sizeof(int)));
    for (int* const memory : {pageable.data(), pooled.data(), pinned}) {
        fill(0, {memory, count});
        take_turns(rt, rt.borrow(std::span{memory, count}));
        EXPECT_EQ(std::count(memory, memory + count, 111), count);
    }
    cudaPointerAttributes attributes{};
    cuda::check(cudaPointerGetAttributes(&attributes, pooled.data()));
    EXPECT_EQ(attributes.type, cudaMemoryTypeHost);
    cuda::check(cudaFreeHost(pinned));
}

TEST_F(Gpu, UsesManagedMemoryInPlace) {
    Runtime rt{with_gpus(1)};
    int* managed = nullptr;
    cuda::check(cudaMallocManaged(&managed, count * sizeof(int)));
    fill(0, {managed, count});
    {
        const auto v = rt.borrow(std::span{managed, count});
        take_turns(rt, v);
        EXPECT_EQ(rt.async(gpu_only([](cuda::Context&, auto xs) { return xs.data(); }), read(v)).get(), managed);
    }
    EXPECT_EQ(std::count(managed, managed + count, 111), count);
    cuda::check(cudaFree(managed));
}

TEST_F(Gpu, BorrowsDeviceMemoryAndLeavesItCurrent) {
    Runtime rt{with_gpus(1)};
    std::vector<int> host(count, 5);
    int* device = nullptr;
    cuda::check(cudaMalloc(&device, count * sizeof(int)));
    cuda::check(cudaMemcpy(device, host.data(), count * sizeof(int), cudaMemcpyHostToDevice));
    cuda::check(cudaDeviceSynchronize());
    const WorkerId gpu = on_device(rt).worker;
    EXPECT_THROW((void)rt.borrow(std::span{device, count}), UsageError);
    EXPECT_THROW((void)rt.borrow(DeviceSpan{host.data(), count}, gpu), UsageError);
    {
        const auto v = rt.borrow(DeviceSpan{device, count}, gpu);
        take_turns(rt, v);
        rt.submit(add_to_all, 1000, read_write(v));
    }
    cuda::check(cudaMemcpy(host.data(), device, count * sizeof(int), cudaMemcpyDeviceToHost));
    EXPECT_TRUE(host == std::vector(count, 1116));
    cuda::check(cudaFree(device));
}

TEST_F(Gpu, StagesLargePaddedMemory) {
    constexpr std::size_t rows = 5003;
    constexpr std::size_t cols = 4999;
    constexpr std::size_t ld = 5011;
    std::vector<int> memory(ld * cols);
    std::iota(memory.begin(), memory.end(), 0);
    Runtime rt{with_gpus(0)};
    const auto negate = gpu_only([](cuda::Context& gpu, DeviceMatrix<int> m) {
        negate_kernel<<<static_cast<unsigned>(m.cols()), 256, 0, gpu.stream()>>>(m);
    });
    rt.submit(negate, read_write(rt.borrow(MatrixView{memory.data(), rows, cols, ld})));
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < memory.size(); ++i) wrong += memory[i] != (i % ld < rows ? -int(i) : int(i));
    EXPECT_EQ(wrong, 0U);
}

TEST_F(Gpu, ReadsBlocksOfASparseMatrix) {
    std::vector offsets{0, 2, 2, 3, 5};
    std::vector columns{1, 2, 3, 0, 1};
    std::vector values{1, 2, 3, 4, 5};
    Runtime rt{with_gpus(0)};
    const auto blocks = borrow_csr(rt, 4, offsets, columns, values).split(2);
    const auto sums = rt.vector<int>(4);
    const auto halves = sums.split(2);
    const auto row_sums =
        gpu_only([](cuda::Context& gpu, auto a, auto out) { row_sums_kernel<<<1, 2, 0, gpu.stream()>>>(a, out); });
    for (std::size_t b = 0; b < 2; ++b) rt.submit(row_sums, read(blocks[b]), write(halves[b]));
    EXPECT_EQ(values_of(rt, sums), (std::vector{5, 0, 9, 5}));
}

TEST_F(Gpu, AFailedLaunchFailsOnlyItsTask) {
    std::vector<int> memory(count);
    Runtime rt{with_gpus(1)};
    const auto spoiled = rt.vector<int>(count);
    const auto too_wide =
        gpu_only([](cuda::Context& gpu, DeviceSpan<int> xs) { add_kernel<<<1, 1 << 20, 0, gpu.stream()>>>(1, xs); });
    rt.submit(too_wide, write(spoiled), on_device(rt));
    rt.submit(add_on_gpu, 1, read_write(spoiled));
    EXPECT_THROW(rt.wait(), DeviceError);
    EXPECT_EQ(rt.last_failures().at(0).worker, rt.workers()[1].name);
    EXPECT_THROW(values_of(rt, spoiled), DeviceError);

    take_turns(rt, rt.borrow(std::span{memory}));
    EXPECT_TRUE(memory == std::vector(count, 111));
}

__global__ void mix_kernel(unsigned salt, DevicePointer<unsigned> x) {
    *x = *x * 31 + salt;
}

__global__ void flip_kernel(DevicePointer<unsigned> x) {
    *x = ~*x;
}

TEST_F(Gpu, BatchedKernelsKeepTheirOrderAmongOtherWorkOnTheStream) {
    Runtime rt{with_gpus(0)};
    unsigned actual = 1;
    unsigned expected = 1;
    const auto x = rt.borrow(actual);
    const auto step = gpu_only([](cuda::Context& gpu, unsigned salt, DevicePointer<unsigned> value) {
        cudaStream_t taken_early = salt % 501 == 0 ? gpu.stream() : nullptr;
        gpu.launch(mix_kernel, {1, 1}, salt, value);
        if (salt % 7 == 0) gpu.launch(flip_kernel, {1, 1}, value);
        if (salt % 167 == 0) flip_kernel<<<1, 1, 0, taken_early ? taken_early : gpu.stream()>>>(value);
    });
    for (unsigned salt = 0; salt < 30'000; ++salt) {
        rt.submit(step, salt, read_write(x));
        expected = expected * 31 + salt;
        if ((salt % 7 == 0) != (salt % 167 == 0)) expected = ~expected;
    }
    rt.wait();
    EXPECT_EQ(actual, expected);
}

TEST_F(Gpu, ARefusedKernelInABatchFailsOnlyItsTaskAndItsDependants) {
    Runtime rt{with_gpus(0)};
    const auto add_one = gpu_only([](cuda::Context& gpu, unsigned threads, DeviceSpan<int> xs) {
        gpu.launch(add_kernel, {1, threads}, 1, xs);
    });
    std::vector<int> memory(2);
    const auto halves = rt.borrow(std::span{memory}).split(2);
    for (int task = 0; task < 5000; ++task) {
        rt.submit(add_one, task == 3000 ? 1U << 20 : 1U, read_write(halves[0]));
        rt.submit(add_one, 1U, read_write(halves[1]));
    }
    EXPECT_THROW(rt.wait(), DeviceError);
    EXPECT_EQ(rt.last_failures().size(), 1U);
    EXPECT_EQ(memory, (std::vector{3000, 5000}));
}

TEST_F(Gpu, AStatusFromAKernelPoisonsSuccessorsAlreadyLaunched) {
    Runtime rt{with_gpus(0)};
    std::vector<int> memory(count); // the successors do run, and compute-sanitizer checks what they read
    const auto v = rt.borrow(std::span{memory});
    const auto complain = gpu_only([](cuda::Context& gpu, DeviceSpan<int>) {
        store_kernel<<<1, 1, 0, gpu.stream()>>>(7, gpu.status([](int code) { throw Boom{std::to_string(code)}; }));
    });
    rt.submit(complain, read_write(v));
    for (int i = 0; i < 20; ++i) rt.submit(add_on_gpu, 1, read_write(v));
    EXPECT_TRUE(throws<Boom>([&] { values_of(rt, v); }, {"7"}));
}

TEST_F(Gpu, EvictsUnderAMemoryLimit) {
    Config config = with_gpus(0);
    config.device_memory = 3 * mib;
    std::vector<int> memory(40 * mib / sizeof(int));
    Runtime rt{config};
    const auto v = rt.borrow(std::span{memory});
    const auto blocks = v.split(40);
    for (int pass = 0; pass < 5; ++pass) {
        for (const auto& block : blocks) rt.submit(add_on_gpu, 1, read_write(block), on_device(rt));
    }
    EXPECT_THROW(rt.submit(add_on_gpu, 1, read_write(v)), CapacityError);
    rt.wait();
    EXPECT_TRUE(memory == std::vector(memory.size(), 5));
    EXPECT_GE(rt.statistics().evictions, 37U);
}

__global__ void add_and_trap_kernel(int value, DeviceSpan<int> xs) {
    xs[threadIdx.x] += value;
    __trap();
}

void lose_the_gpu() {
    Config config = with_gpus(1);
    config.cuda_devices = 1;
    config.scheduler = "dmda";
    const Duration slow_on_cpus{[](const WorkerInfo& worker) { return worker.is_device() ? 0.0 : 1000.0; }};
    const auto trap = on_cuda([](cuda::Context& gpu, int value, DeviceSpan<int> xs) {
        add_and_trap_kernel<<<1, 32, 0, gpu.stream()>>>(value, xs);
    });
    std::vector<int> memory(count, 1);
    {
        Runtime rt{config};
        const auto on_the_host = rt.borrow(std::span{memory});
        const auto only_there = rt.vector<int>(count);
        rt.submit(fill, 1, write(only_there));
        rt.submit(add_on_gpu, 1, read_write(only_there));
        rt.wait();

        rt.submit(Codelet{"trap", on_cpu(add_to_all), trap}, 1, read_write(on_the_host), slow_on_cpus);
        const Codelet anywhere{"add", on_cpu(add_to_all), std::get<0>(add_on_gpu.implementations())};
        for (int i = 0; i < 100; ++i) rt.submit(anywhere, 1, read_write(on_the_host), slow_on_cpus);
        EXPECT_NO_THROW(rt.wait());
        EXPECT_TRUE(memory == std::vector(count, 102));
        EXPECT_TRUE(throws<DeviceLost>([&] { values_of(rt, only_there); }, {"cuda 0 is lost", "LaunchFailure"}));
        EXPECT_THROW(rt.async(add_on_gpu, 1, write(only_there)).get(), DeviceLost);
        rt.submit(fill, 3, write(only_there));
        EXPECT_TRUE(values_of(rt, only_there) == std::vector(count, 3));
    }
    EXPECT_EQ(Runtime{config}.async([] { return 1; }).get(), 1);
}

// A trap ruins CUDA for the whole process, so the test has one of its own.
TEST_F(Gpu, ATrapLosesTheGpuAndTheCpusCarryOn) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((lose_the_gpu(), exit_with_the_failures()), testing::ExitedWithCode(0), "cuda 0 is lost");
}

TEST_F(Gpu, LoopsVisitEachIndexOnce) {
    Runtime rt{with_gpus(0)};
    expect_each_index_once(rt);
    expect_minimum_of_diagonal(rt);
}

__global__ void dawdle_kernel(long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

TEST_F(Gpu, ATraceHasTheTimeOfKernelsAndNotOfTheirLaunches) {
    const auto dawdle = gpu_only([](cuda::Context& gpu, int /*value*/, DeviceSpan<int> /*xs*/) {
        dawdle_kernel<<<1, 1, 0, gpu.stream()>>>(4'000'000);
    });
    for (const TraceEvent& kernel : expect_one_clock(with_gpus(1), dawdle, 100))
        EXPECT_GT(kernel.end - kernel.start, 1000);
}

TEST_F(Gpu, ATraceSaysWhichKernelsWereTimedTogether) {
    const std::vector<TraceEvent> kernels = expect_one_clock(with_gpus(1), add_on_gpu, 5000);
    EXPECT_TRUE(std::ranges::any_of(kernels, [](const TraceEvent& kernel) { return kernel.number("batch") > 1; }));
}

} // namespace
} // namespace yoke::test
