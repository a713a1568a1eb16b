// The cost of a task through StarPU's C API, from its submission to its end.
// Usage: bench_starpu [TASKS [REPETITIONS]]. The STARPU_* variables choose the workers and the policy.

#include <starpu.h>

#ifdef BENCH_HAS_KERNEL
#include "kernel.hpp"
#endif

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

namespace {

long step = 1;

long* counter_in(void** buffers) {
    return reinterpret_cast<long*>(STARPU_VARIABLE_GET_PTR(buffers[0]));
}

/// An inserted task has packed arguments, and a submitted one points to `step`.
long step_in(void* argument) {
    long value = step;
    if (argument != &step) starpu_codelet_unpack_args(argument, &value);
    return value;
}

struct Shape {
    const char* name;
    std::size_t chains;
    bool reads_others; ///< Each task also reads the counters of the next two chains.
};
constexpr std::array shapes{Shape{"1 chain", 1, false}, Shape{"64 chains", 64, false},
                            Shape{"4096 chains", 4096, false}, Shape{"64-wide stencil", 64, true}};

using Operands = std::array<starpu_data_handle_t, 3>;

int insert(starpu_codelet& codelet, const Operands& data) {
    if (codelet.nbuffers == 1)
        return starpu_task_insert(&codelet, STARPU_RW, data[0], STARPU_VALUE, &step, sizeof step, 0);
    return starpu_task_insert(&codelet, STARPU_RW, data[0], STARPU_R, data[1], STARPU_R, data[2], STARPU_VALUE, &step,
                              sizeof step, 0);
}

int submit(starpu_codelet& codelet, const Operands& data) {
    starpu_task* task = starpu_task_create();
    task->cl = &codelet;
    task->cl_arg = &step;
    std::copy_n(data.begin(), codelet.nbuffers, task->handles);
    return starpu_task_submit(task);
}

/// The median, in microseconds per task. The first round warms up and is left out.
double measure(starpu_codelet codelet, const Shape& shape, decltype(&insert) launch, std::size_t tasks,
               std::size_t repetitions) {
    codelet.nbuffers = shape.reads_others ? 3 : 1;
    codelet.modes[0] = STARPU_RW;
    codelet.modes[1] = codelet.modes[2] = STARPU_R;
    constexpr std::size_t spacing = 8; // a cache line for each counter
    std::vector<long> counters(shape.chains * spacing);
    std::vector<starpu_data_handle_t> handles(shape.chains);
    for (std::size_t chain = 0; chain < shape.chains; ++chain) {
        starpu_variable_data_register(&handles[chain], STARPU_MAIN_RAM,
                                      reinterpret_cast<uintptr_t>(&counters[chain * spacing]), sizeof(long));
    }

    const auto handle = [&](std::size_t index) { return handles[index & (shape.chains - 1)]; };
    std::vector<double> times;
    for (std::size_t round = 0; round <= repetitions; ++round) {
        const double start = starpu_timing_now();
        for (std::size_t index = 0; index < tasks; ++index) {
            if (launch(codelet, {handle(index), handle(index + 1), handle(index + 2)}) != 0) std::abort();
        }
        if (starpu_task_wait_for_all() != 0) std::abort();
        if (round > 0) times.push_back((starpu_timing_now() - start) / static_cast<double>(tasks));
    }

    for (starpu_data_handle_t each : handles) starpu_data_unregister(each);
    if (std::cmp_not_equal(std::accumulate(counters.begin(), counters.end(), 0L), tasks * (repetitions + 1))) {
        std::fprintf(stderr, "%s: the counters are wrong\n", shape.name);
        std::exit(EXIT_FAILURE);
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

void report(const char* workers, const starpu_codelet& codelet, std::size_t tasks, std::size_t repetitions) {
    for (const Shape& shape : shapes) {
        const double inserted = measure(codelet, shape, &insert, tasks, repetitions);
        const double submitted = measure(codelet, shape, &submit, tasks, repetitions);
        std::printf("%-5s %-16s insert %7.3f us   submit %7.3f us\n", workers, shape.name, inserted, submitted);
    }
}

#ifdef BENCH_HAS_KERNEL
/// The same launches with no runtime, which is the least that a task could cost.
void report_plain_launches(std::size_t launches) {
    cudaStream_t stream = nullptr;
    long* counter = nullptr;
    if (cudaStreamCreate(&stream) != cudaSuccess || cudaMalloc(&counter, sizeof *counter) != cudaSuccess) std::abort();
    const double start = starpu_timing_now();
    for (std::size_t index = 0; index < launches; ++index) add_on_gpu(counter, step, stream);
    if (cudaStreamSynchronize(stream) != cudaSuccess) std::abort();
    std::printf("cuda  plain launches %7.3f us\n", (starpu_timing_now() - start) / static_cast<double>(launches));
    cudaFree(counter);
    cudaStreamDestroy(stream);
}
#endif

} // namespace

int main(int argc, char** argv) {
    const long tasks = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 100'000;
    const long repetitions = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 5;
    if (tasks <= 0 || repetitions <= 0) {
        std::fputs("usage: bench_starpu [TASKS [REPETITIONS]]\n", stderr);
        return EXIT_FAILURE;
    }
    if (starpu_init(nullptr) != 0) return EXIT_FAILURE;
    const auto run = [&](const char* workers, const starpu_codelet& codelet) {
        report(workers, codelet, static_cast<std::size_t>(tasks), static_cast<std::size_t>(repetitions));
    };

    starpu_codelet on_cpu{};
    on_cpu.cpu_funcs[0] = [](void** buffers, void* argument) { *counter_in(buffers) += step_in(argument); };
    if (starpu_cpu_worker_get_count() > 0) run("cpu", on_cpu);
#ifdef BENCH_HAS_KERNEL
    starpu_codelet on_gpu{};
    on_gpu.cuda_flags[0] = STARPU_CUDA_ASYNC;
    on_gpu.cuda_funcs[0] = [](void** buffers, void* argument) {
        add_on_gpu(counter_in(buffers), step_in(argument), starpu_cuda_get_local_stream());
    };
    if (starpu_cuda_worker_get_count() > 0) {
        run("cuda", on_gpu);
        report_plain_launches(static_cast<std::size_t>(tasks));
    }
#endif
    starpu_shutdown();
}
