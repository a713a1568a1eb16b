#include "peers.hpp"
#include "usage.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <cstdint>
#include <cstdlib>
#include <span>

namespace bench::starpu {
namespace {

using Handle = starpu_data_handle_t;
using Handles = std::vector<Handle>;

struct Session {
    Session() {
        // The limit defaults to the cores of the machine that built StarPU, and would silently handicap it here.
        check(starpu_get_env_number("STARPU_NCPU") <= STARPU_MAXCPUS, "StarPU was built for fewer cores");
        check(starpu_init(nullptr) == 0, "StarPU does not start");
    }
    Session(const Session&) = delete;
    ~Session() { starpu_shutdown(); }
};

/// Every operand is a vector, as the children of a partition are.
Handle register_cells(std::span<Cell> cells) {
    Handle handle = nullptr;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(cells.data()),
                                static_cast<std::uint32_t>(cells.size()), sizeof(Cell));
    return handle;
}

Handles register_each(Cells& cells) {
    Handles handles;
    for (Cell& cell : cells) handles.push_back(register_cells({&cell, 1}));
    return handles;
}

void unregister_each(const Handles& handles) {
    std::ranges::for_each(handles, starpu_data_unregister);
}

double* address(void* buffer) {
    return reinterpret_cast<double*>(STARPU_VECTOR_GET_PTR(buffer));
}

starpu_codelet codelet(starpu_cpu_func_t body, std::initializer_list<int> modes) {
    starpu_codelet result{};
    result.cpu_funcs[0] = body;
    for (const int mode : modes) result.modes[result.nbuffers++] = static_cast<starpu_data_access_mode>(mode);
    return result;
}

struct Codelets {
    starpu_codelet increment;
    starpu_codelet relax;

    explicit Codelets(int mode = STARPU_RW)
        : increment{codelet([](void** data, void*) { bench::increment(*address(data[0])); }, {mode})},
          relax{
              codelet([](void** data, void*) { bench::relax(*address(data[0]), *address(data[1]), *address(data[2])); },
                      {mode, STARPU_R, STARPU_R})} {}
};

/// Filling in the task is cheaper than `starpu_task_insert`.
void submit(starpu_codelet& body, std::initializer_list<Handle> operands, void* argument) {
    starpu_task* task = starpu_task_create();
    task->cl = &body;
    task->cl_arg = argument;
    std::ranges::copy(operands, task->handles);
    check(starpu_task_submit(task) == 0, "StarPU has no worker for the task");
}

void submit_shape(const Shape& shape, std::size_t tasks, const Handles& handles, Codelets& codelets,
                  void* argument = nullptr) {
    shape.generate(
        tasks, [&](auto cell) { submit(codelets.increment, {handles[cell]}, argument); },
        [&](auto cell, auto left, auto right) {
            submit(codelets.relax, {handles[cell], handles[left], handles[right]}, argument);
        });
}

double cost_on(const Handles& handles, const Shape& shape, Load load, Codelets& codelets, void* argument = nullptr) {
    return load.cost([&] {
        submit_shape(shape, load.tasks, handles, codelets, argument);
        starpu_task_wait_for_all();
    });
}

double checked_cost(const Shape& shape, Load load, Codelets codelets, void* argument = nullptr) {
    const Session session;
    Cells cells(shape.cells());
    auto identity = codelet([](void** data, void*) { *address(data[0]) = 0; }, {STARPU_W});
    auto add = codelet([](void** data, void*) { *address(data[0]) += *address(data[1]); },
                       {STARPU_RW | STARPU_COMMUTE, STARPU_R});
    const Handles handles = register_each(cells);
    for (Handle handle : handles) starpu_data_set_reduction_methods(handle, &add, &identity);
    const double cost = cost_on(handles, shape, load, codelets, argument);
    unregister_each(handles);
    shape.verify(cells, load);
    return cost;
}

/// The codelets of the patterns, and how their tasks are submitted.
class PatternTasks {
public:
    PatternTasks() { range_.nbuffers = STARPU_VARIABLE_NBUFFERS; }

    void submit_rounds(const Pattern& pattern, std::size_t rounds, const Handle* own) {
        pattern.generate(
            rounds, [&](Step step) { submit(alone_, {own[step.cell]}, nullptr); },
            [&](Step step) {
                submit(pair_, {own[step.cell], own[step.left], own[step.right]}, nullptr);
            },
            [&](Step step) { submit_range(own[step.cell], step.range(own)); });
    }

    /// A task's argument is its own cell, so that nothing has to be packed.
    static void submit_root(Cells& cells) {
        static Cells* heap = nullptr;
        static starpu_codelet node = codelet(
            [](void**, void* cell) {
                descend(*heap, static_cast<std::size_t>(static_cast<Cell*>(cell) - heap->data()),
                        [](std::size_t child) { submit(node, {}, &(*heap)[child]); });
            },
            {});
        heap = &cells;
        submit(node, {}, &cells[1]);
    }

private:
    void submit_range(Handle cell, std::span<const Handle> inputs) {
        const std::size_t count = inputs.size() + 1;
        starpu_task* task = starpu_task_create();
        task->cl = &range_;
        task->nbuffers = static_cast<int>(count);
        // StarPU frees both with the task.
        task->dyn_handles = static_cast<Handle*>(std::malloc(count * sizeof(Handle)));
        task->dyn_modes = static_cast<starpu_data_access_mode*>(std::malloc(count * sizeof(starpu_data_access_mode)));
        task->dyn_handles[0] = cell;
        task->dyn_modes[0] = STARPU_RW;
        std::ranges::copy(inputs, task->dyn_handles + 1);
        std::fill_n(task->dyn_modes + 1, inputs.size(), STARPU_R);
        check(starpu_task_submit(task) == 0, "StarPU has no worker for the task");
    }

    static void run_range(void** data, void* /*argument*/) {
        double sum = 0;
        for (int i = 1, count = starpu_task_get_current()->nbuffers; i < count; ++i) sum += *address(data[i]);
        update(*address(data[0]), sum);
    }

    starpu_codelet alone_ = codelet([](void** data, void*) { update(*address(data[0])); }, {STARPU_RW});
    starpu_codelet pair_ =
        codelet([](void** data, void*) { update(*address(data[0]), *address(data[1]), *address(data[2])); },
                {STARPU_RW, STARPU_R, STARPU_R});
    starpu_codelet range_ = codelet(run_range, {});
};

std::string cpu_setting(std::size_t workers) {
    return fmt::format("STARPU_SILENT=1 STARPU_NCUDA=0 STARPU_NOPENCL=0 STARPU_NCPU={}", workers);
}

} // namespace

Contender contender(std::size_t cores) {
    // Binding the thread that submits takes one core from the workers.
    const std::string own_core = cpu_setting(std::max(cores, 2UL)) + " STARPU_MAIN_THREAD_BIND=1";
    return {"StarPU", {cpu_setting(cores), own_core, own_core + " STARPU_SCHED=eager"}};
}

Contender untuned(std::size_t cores) {
    return {"StarPU", {cpu_setting(cores)}};
}

Contender on_gpu() {
    const std::string one_gpu = "STARPU_SILENT=1 STARPU_NCPU=0 STARPU_NOPENCL=0 STARPU_NCUDA=1 STARPU_SCHED=eager";
    return {"StarPU", {one_gpu, one_gpu + " STARPU_NWORKER_PER_CUDA=4"}};
}

Runner start() {
    static PatternTasks tasks;
    static const Session session;
    return [](const Pattern& pattern, Cells& cells, std::size_t rounds) {
        const bool is_recursive = pattern.reads == Reads::parent;
        const Handles handles = is_recursive ? Handles{} : register_each(cells);
        const double seconds = seconds_of([&] {
            if (is_recursive) {
                PatternTasks::submit_root(cells);
            } else {
                pattern.on_each_submitter(
                    [&](std::size_t first) { tasks.submit_rounds(pattern, rounds, &handles[first]); });
            }
            starpu_task_wait_for_all();
        });
        unregister_each(handles);
        return seconds;
    };
}

double task_cost(const Shape& shape, Load load) {
    return checked_cost(shape, load, Codelets{});
}

double commute_cost(const Shape& shape, Load load) {
    return checked_cost(shape, load, Codelets{STARPU_RW | STARPU_COMMUTE});
}

double reduce_cost(const Shape& shape, Load load) {
    return checked_cost(shape, load, Codelets{STARPU_REDUX});
}

double partitioned_cost(const Shape& shape, Load load) {
    const Session session;
    Cells cells(shape.cells());
    Handle parent = register_cells(cells);
    starpu_data_filter blocks{.filter_func = starpu_vector_filter_block,
                              .nchildren = static_cast<unsigned>(cells.size())};
    Handles children(cells.size());
    starpu_data_partition_plan(parent, &blocks, children.data());
    Codelets codelets;
    const double cost = cost_on(children, shape, load, codelets);
    starpu_data_partition_clean(parent, blocks.nchildren, children.data());
    starpu_data_unregister(parent);
    shape.verify(cells, load);
    return cost;
}

#if BENCH_HAS_STARPU_CUDA
double gpu_task_cost(const Shape& shape, Load load, Kernels kernels) {
    Codelets codelets;
    codelets.increment.cuda_funcs[0] = [](void** data, void* launch) {
        static_cast<Kernels*>(launch)->increment(starpu_cuda_get_local_stream(), address(data[0]));
    };
    codelets.relax.cuda_funcs[0] = [](void** data, void* launch) {
        static_cast<Kernels*>(launch)->relax(starpu_cuda_get_local_stream(), address(data[0]), address(data[1]),
                                             address(data[2]));
    };
    codelets.increment.cuda_flags[0] = codelets.relax.cuda_flags[0] = STARPU_CUDA_ASYNC;
    return checked_cost(shape, load, codelets, &kernels);
}
#endif

double bytes_per_pending_task(const Shape& shape, std::size_t tasks) {
    const Session session;
    Cells cells(shape.cells());
    const Handles handles = register_each(cells);
    Codelets codelets;
    for (Handle handle : handles) starpu_data_acquire(handle, STARPU_RW);
    const double bytes = bytes_each(tasks, [&] { submit_shape(shape, tasks, handles, codelets); });
    std::ranges::for_each(handles, starpu_data_release);
    starpu_task_wait_for_all();
    unregister_each(handles);
    shape.verify(cells, {tasks, 1});
    return bytes;
}

double bytes_per_handle(std::size_t handles) {
    const Session session;
    Cells cells(handles);
    Handles registered;
    const double bytes = bytes_each(handles, [&] { registered = register_each(cells); });
    unregister_each(registered);
    return bytes;
}

double start_up_seconds() {
    auto nothing = codelet([](void**, void*) {}, {});
    std::unique_ptr<Session> session;
    return seconds_of([&] {
        session = std::make_unique<Session>();
        submit(nothing, {}, nullptr);
        starpu_task_wait_for_all();
    });
}

double idle_percent() {
    const Session session;
    return bench::idle_percent();
}

} // namespace bench::starpu
