// The cost per task on one GPU, and the rate of transfers from and to an ordinary std::vector.

#include "kernels.hpp"
#include "peers.hpp"
#include "yoke_graph.hpp"

#include <yoke/cuda.hpp>

#include <cuda_runtime.h>

#include <numeric>

using namespace bench;

namespace {

enum class Direction : bool { upload, download };

void check_cuda(cudaError_t status) {
    check(status == cudaSuccess, cudaGetErrorString(status));
}

template <class T>
auto device_copy(const std::vector<T>& values) {
    T* address = nullptr;
    check_cuda(cudaMalloc(&address, values.size() * sizeof(T)));
    check_cuda(cudaMemcpy(address, values.data(), values.size() * sizeof(T), cudaMemcpyDefault));
    return std::unique_ptr<T, decltype(&cudaFree)>{address, cudaFree};
}

yoke::Config one_gpu() {
    auto config = yoke::Config::from_environment();
    config.cuda_devices = 1;
    return config;
}

/// How a task's body launches its kernel.
enum class Through : bool { context, stream };

auto increment_codelet(Through way = Through::context) {
    const auto body = [way](yoke::cuda::Context& gpu, auto cell) {
        if (way == Through::stream) return launch_increment(gpu.stream(), cell.data());
        gpu.launch(increment_kernel, {1, 1}, cell.data());
    };
    return yoke::Codelet{"increment", yoke::on_cuda(body)};
}

auto relax_codelet(Through way) {
    const auto body = [way](yoke::cuda::Context& gpu, auto cell, auto left, auto right) {
        if (way == Through::stream) return launch_relax(gpu.stream(), cell.data(), left.data(), right.data());
        gpu.launch(relax_kernel, {1, 1}, cell.data(), left.data(), right.data());
    };
    return yoke::Codelet{"relax", yoke::on_cuda(body)};
}

double yoke_task_cost(const Shape& shape, Load load, Through way) {
    Cells cells(shape.cells());
    yoke::Runtime rt{one_gpu()};
    const Scalars handles = borrow_each(rt, cells);
    const double cost = load.cost([&] {
        submit_shape(rt, shape, load.tasks, handles, increment_codelet(way), relax_codelet(way));
        rt.wait();
    });
    shape.verify(cells, load);
    return cost;
}

double yoke_replay_cost(const Shape& shape, Load load, Through way) {
    Cells cells(shape.cells());
    yoke::Runtime rt{one_gpu()};
    const Scalars handles = borrow_each(rt, cells);
    const double cost = load.cost(replayer(
        rt, [&] { submit_shape(rt, shape, load.tasks, handles, increment_codelet(way), relax_codelet(way)); }));
    rt.wait();
    shape.verify(cells, load);
    return cost;
}

/// What `cost(cells)` returns for cells in the GPU's memory, which are then checked.
double on_device(const Shape& shape, Load load, const std::function<double(Cell*)>& cost) {
    Cells cells(shape.cells());
    const auto copy = device_copy(cells);
    check_cuda(cudaDeviceSynchronize());
    const double result = cost(copy.get());
    check_cuda(cudaMemcpy(cells.data(), copy.get(), cells.size() * sizeof(Cell), cudaMemcpyDefault));
    shape.verify(cells, load);
    return result;
}

/// How a hand-built graph orders its kernels.
enum class Edges : bool { in_a_row, fewest };

double cuda_graph_cost(const Shape& shape, Load load, Cell* cells, Edges edges) {
    cudaGraph_t graph = nullptr;
    check_cuda(cudaGraphCreate(&graph, 0));
    std::vector<cudaGraphNode_t> writers(shape.cells());
    cudaGraphNode_t last = nullptr;
    const auto add = [&](auto kernel, std::vector<std::size_t> operands) {
        std::array<double*, 3> addresses{};
        std::array<void*, 3> arguments{addresses.data(), &addresses[1], &addresses[2]};
        std::ranges::transform(operands, addresses.begin(), [&](std::size_t cell) { return &cells[cell].value; });
        // The neighbours' writers are also the last readers of this cell.
        std::vector<cudaGraphNode_t> after{last};
        if (edges == Edges::fewest) after = {writers[operands.back()]};
        if (edges == Edges::fewest && operands.size() > 1) after.push_back(writers[operands[1]]);
        std::erase(after, nullptr);
        const cudaKernelNodeParams node{reinterpret_cast<void*>(kernel), 1, 1, 0, arguments.data(), nullptr};
        check_cuda(cudaGraphAddKernelNode(&last, graph, after.data(), after.size(), &node));
        writers[operands.front()] = last;
    };
    shape.generate(
        load.tasks, [&](auto cell) { add(increment_kernel, {cell}); },
        [&](auto cell, auto left, auto right) {
            add(relax_kernel, {cell, left, right});
        });
    cudaGraphExec_t executable = nullptr;
    check_cuda(cudaGraphInstantiate(&executable, graph, 0));
    const double cost = load.cost([&] {
        check_cuda(cudaGraphLaunch(executable, nullptr));
        check_cuda(cudaDeviceSynchronize());
    });
    check_cuda(cudaGraphExecDestroy(executable));
    check_cuda(cudaGraphDestroy(graph));
    return cost;
}

/// One stream orders any shape.
double plain_launch_cost(const Shape& shape, Load load, Cell* cells) {
    const auto at = [&](std::size_t cell) { return &cells[cell].value; };
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const double cost = load.cost([&] {
        shape.generate(
            load.tasks, [&](auto cell) { launch_increment(stream, at(cell)); },
            [&](auto cell, auto left, auto right) { launch_relax(stream, at(cell), at(left), at(right)); });
        check_cuda(cudaStreamSynchronize(stream));
    });
    check_cuda(cudaStreamDestroy(stream));
    return cost;
}

std::vector<double> counting(std::size_t bytes) {
    std::vector<double> values(bytes / sizeof(double));
    std::iota(values.begin(), values.end(), 0.0);
    return values;
}

double yoke_transfer_seconds(Direction direction, std::size_t bytes, std::size_t repetitions) {
    std::vector<double> expected = counting(bytes);
    std::vector<double> values(expected.size());
    yoke::Runtime rt{one_gpu()};
    const auto vector = rt.borrow(std::span{values});
    const yoke::Codelet touch{"touch", yoke::on_cuda([](yoke::cuda::Context&, auto) {})};
    return best_of(repetitions, [&] {
        std::ranges::copy(expected, (*rt.acquire(yoke::write(vector))).begin());
        const double upload = seconds_of([&] { rt.async(touch, yoke::read(vector)).wait(); });
        const double download = seconds_of([&] {
            rt.submit(increment_codelet(), yoke::read_write(vector));
            rt.wait();
        });
        increment(expected[0]);
        check(values == expected);
        return direction == Direction::upload ? upload : download;
    });
}

double plain_transfer_seconds(Direction direction, std::size_t bytes, std::size_t repetitions) {
    const std::vector<double> source = counting(bytes);
    std::vector<double> target(source.size());
    const auto on_device = device_copy(target);
    const auto copy = [&](double* to, const double* from) {
        return seconds_of([&] {
            check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
            check_cuda(cudaDeviceSynchronize());
        });
    };
    return best_of(repetitions, [&] {
        const double upload = copy(on_device.get(), source.data());
        const double download = copy(target.data(), on_device.get());
        check(target == source);
        return direction == Direction::upload ? upload : download;
    });
}

} // namespace

int main(int argc, char** argv) {
    std::size_t tasks = 20'000;
    std::size_t slow_tasks = 20'000;
    std::size_t width = 32;
    std::size_t mebibytes = 256;
    Suite suite{"Cost per task and transfer rates on one GPU"};
    suite.option("--tasks", tasks, "Kernels for Yoke and for plain launches");
    suite.option("--slow-tasks", slow_tasks, "Kernels for StarPU");
    suite.option("--width", width, "Cells in a row of the stencil");
    suite.option("--mib", mebibytes, "The size of a transfer");
    suite.parse(argc, argv);

    const Load load{tasks, suite.repetitions()};
    for (const Shape& shape : {Shape::chain(), Shape::stencil(width)}) {
        suite.add({shape.name}, {"Yoke"}, [=] { return yoke_task_cost(shape, load, Through::context); });
        suite.add({shape.name}, {"Yoke, own launch"}, [=] { return yoke_task_cost(shape, load, Through::stream); });
        // `cost` takes a shape, a load, the cells and then `settings`.
        const auto add_on_device = [&](const Row& row, const char* name, Load work, auto cost, auto... settings) {
            suite.add(row, {name}, [=] {
                return on_device(shape, work, [&](Cell* cells) { return cost(shape, work, cells, settings...); });
            });
        };
        add_on_device({shape.name}, "launches", load, plain_launch_cost);
        if constexpr (cudastf::installed) {
            for (const auto streams : {cudastf::Streams::pooled, cudastf::Streams::one}) {
                add_on_device({shape.name}, "CUDASTF streams", load, cudastf::stream_cost, streams);
            }
            for (const std::size_t tasks_per_graph : {4 * width, 32 * width, tasks}) {
                add_on_device({shape.name}, "CUDASTF graphs", load, cudastf::graph_cost, tasks_per_graph);
            }
        }
        if constexpr (starpu::has_cuda) {
            suite.add({shape.name}, starpu::on_gpu(), [=] {
                return starpu::gpu_task_cost(shape, {slow_tasks, load.repetitions}, {launch_increment, launch_relax});
            });
        }

        const Row row{shape.name + ", replayed"};
        const Load stretch{tasks / 2, 2 + load.repetitions}; // Yoke builds its graph in the second replay
        suite.add(row, {"Yoke"}, [=] { return yoke_replay_cost(shape, stretch, Through::context); });
        suite.add(row, {"Yoke, own launch"}, [=] { return yoke_replay_cost(shape, stretch, Through::stream); });
        for (const Edges edges : {Edges::in_a_row, Edges::fewest}) {
            add_on_device(row, edges == Edges::fewest ? "CUDA graph" : "CUDA graph, in a row", stretch, cuda_graph_cost,
                          edges);
        }
        if constexpr (cudastf::installed) add_on_device(row, "CUDASTF graphs", stretch, cudastf::replay_cost);
    }

    const std::size_t bytes = mebibytes << 20;
    const double gigabytes = static_cast<double>(bytes) / 1e9;
    for (const Direction way : {Direction::upload, Direction::download}) {
        const Row row{way == Direction::upload ? "upload" : "download", {"GB/s", true}};
        suite.add(row, {"Yoke"}, [=] { return gigabytes / yoke_transfer_seconds(way, bytes, load.repetitions); });
        suite.add(row, {"cudaMemcpy"},
                  [=] { return gigabytes / plain_transfer_seconds(way, bytes, load.repetitions); });
    }
    return suite.run();
}
