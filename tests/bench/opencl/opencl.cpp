// On the best OpenCL device: the cost per task, what the backend adds to the start of a runtime, and rates.

#include "contenders.hpp"
#include "yoke_graph.hpp"

using namespace bench;

namespace {

cl_device_id best_device() {
    yoke::Runtime rt{one_opencl_device()};
    return rt.async(yoke::Codelet{"ask", yoke::on_opencl([](auto& device) { return device.device(); })}).get();
}

double yoke_task_cost(const Shape& shape, Load load) {
    const yoke::opencl::Program program{R"(
        kernel void increment(YOKE_ARRAY(double, cell)) { *(global double*)YOKE_DATA(cell) += 1; }
        kernel void relax(YOKE_ARRAY(double, cell), YOKE_ARRAY(const double, left), YOKE_ARRAY(const double, right)) {
            global double* cell = YOKE_DATA(cell);
            global const double* left = YOKE_DATA(left);
            global const double* right = YOKE_DATA(right);
            *cell = (*cell + *left + *right) / 3 + 1;
        })"};
    const auto codelet = [&](std::string_view name) {
        return yoke::Codelet{name, yoke::on_opencl([kernel = yoke::opencl::Kernel{program, name}](
                                                       yoke::opencl::Context& device, auto... cells) {
                                 device.launch(kernel, {1, 1}, cells...);
                             })};
    };
    Cells cells(shape.cells());
    yoke::Runtime rt{one_opencl_device()};
    const Scalars handles = borrow_each(rt, cells);
    const double cost = load.cost([&] {
        submit_shape(rt, shape, load.tasks, handles, codelet("increment"), codelet("relax"));
        rt.wait();
    });
    shape.verify(cells, load);
    return cost;
}

double start_up_milliseconds(std::optional<std::size_t> opencl_devices) {
    auto config = yoke::Config::from_environment();
    config.opencl_devices = opencl_devices;
    std::optional<yoke::Runtime> rt;
    return 1e3 * seconds_of([&] { rt.emplace(config); });
}

} // namespace

int main(int argc, char** argv) {
    std::size_t tasks = 20'000;
    std::size_t slow_tasks = 2'000;
    std::size_t width = 32;
    std::vector<std::size_t> sizes{1'000'003, 100'000'007};
    Suite suite{"Yoke on one OpenCL device"};
    suite.option("--tasks", tasks, "Kernels for Yoke and for plain enqueues");
    suite.option("--slow-tasks", slow_tasks, "Kernels for StarPU");
    suite.option("--width", width, "Cells in a row of the stencil");
    suite.option("--size", sizes, "Elements of a vector, and entries of a sparse matrix");
    suite.parse(argc, argv);

    const Load load{tasks, suite.repetitions()};
    for (const Shape& shape : {Shape::chain(), Shape::stencil(width)}) {
        suite.add({shape.name}, {"Yoke"}, [=] { return yoke_task_cost(shape, load); });
        suite.add({shape.name}, {"enqueues"}, [=] { return plain_enqueue_cost(best_device(), shape, load); });
        if constexpr (BENCH_HAS_STARPU_OPENCL) {
            suite.add({shape.name}, starpu_on_opencl(), [=] {
                return starpu_opencl_cost(shape, {slow_tasks, load.repetitions});
            });
        }
    }

    const Row start_up{"start-up", {"ms"}};
    const std::vector<std::string> processes(load.repetitions); // only a process's first runtime loads drivers
    suite.add(start_up, {"Yoke", processes}, [] { return start_up_milliseconds(std::nullopt); });
    suite.add(start_up, {"OpenCL off", processes}, [] { return start_up_milliseconds(0); });
    suite.add(start_up, {"OpenCL on", processes}, [] { return start_up_milliseconds(1); });

    add_rates(suite, sizes);
    return suite.run();
}
