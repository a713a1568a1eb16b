#include "contenders.hpp"

#include <starpu.h>

namespace bench {
namespace {

template <std::size_t... Operand>
void launch_for_starpu(void** data, void* kernels) {
    cl_command_queue queue = nullptr;
    starpu_opencl_get_current_queue(&queue);
    static_cast<const PlainKernels*>(kernels)->enqueue(
        queue, {reinterpret_cast<cl_mem>(STARPU_VARIABLE_GET_DEV_HANDLE(data[Operand]))...});
}

starpu_codelet starpu_codelet_for(starpu_opencl_func_t body, int operands) {
    starpu_codelet codelet{};
    codelet.opencl_funcs[0] = body;
    codelet.opencl_flags[0] = STARPU_OPENCL_ASYNC;
    codelet.nbuffers = operands;
    std::fill_n(codelet.modes, operands, STARPU_R);
    codelet.modes[0] = STARPU_RW;
    return codelet;
}

} // namespace

Contender starpu_on_opencl() {
    const std::string one_device = "STARPU_SILENT=1 STARPU_NCPU=0 STARPU_NCUDA=0 STARPU_NOPENCL=1 "
                                   "STARPU_OPENCL_ON_CPUS=1 STARPU_SCHED=eager";
    return {"StarPU", {one_device, one_device + " STARPU_OPENCL_PIPELINE=4", one_device + " STARPU_WORKERS_NOBIND=1"}};
}

double starpu_opencl_cost(const Shape& shape, Load load) {
    check(starpu_init(nullptr) == 0 && starpu_opencl_worker_get_count() == 1, "StarPU has no OpenCL device");
    cl_context context = nullptr;
    starpu_opencl_get_context(starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0)), &context);
    PlainKernels kernels{cl::Context{context, true}};
    starpu_codelet increment = starpu_codelet_for(launch_for_starpu<0>, 1);
    starpu_codelet relax = starpu_codelet_for(launch_for_starpu<0, 1, 2>, 3);

    Cells cells(shape.cells());
    std::vector<starpu_data_handle_t> handles(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(&cells[i].value),
                                      sizeof(double));
    }
    const auto submit = [&](starpu_codelet& codelet, auto... operands) {
        starpu_task* task = starpu_task_create();
        task->cl = &codelet;
        task->cl_arg = &kernels;
        std::ranges::copy(std::array{handles[operands]...}, task->handles);
        check(starpu_task_submit(task) == 0, "StarPU has no worker for the task");
    };
    const double cost = load.cost([&] {
        shape.generate(
            load.tasks, [&](auto cell) { submit(increment, cell); }, [&](auto... cell) { submit(relax, cell...); });
        starpu_task_wait_for_all();
    });
    std::ranges::for_each(handles, starpu_data_unregister);
    starpu_shutdown();
    shape.verify(cells, load);
    return cost;
}

} // namespace bench
