#include "perfmodel.hpp"

#include "session.hpp"

#include <cmath>

namespace yoke::starpu {
namespace {

std::optional<double> microseconds_on(starpu_task& task, const Worker& worker) {
    const starpu_perfmodel& model = *task.cl->model;
    if (model.type == STARPU_PER_WORKER && model.worker_cost_function) {
        return model.worker_cost_function(&task, worker.info.id, 0);
    }
    if (model.type == STARPU_COMMON && model.cost_function) {
        return model.cost_function(&task, 0) * session().workers.front().info.rates.flops / worker.info.rates.flops;
    }
    if (model.type != STARPU_PER_ARCH || worker.type >= STARPU_NARCH) return std::nullopt;
    const auto cost =
        model.arch_cost_function ? model.arch_cost_function : model.yoke_per_arch[worker.type][0].cost_function;
    starpu_perfmodel_device device{worker.type, worker.type == STARPU_CPU_WORKER ? 0 : worker.device, 1};
    starpu_perfmodel_arch arch{1, &device};
    return cost ? std::optional{cost(&task, &arch, 0)} : std::nullopt;
}

starpu_perfmodel_per_arch& entry_of(starpu_perfmodel& model, int implementation, int type) {
    STARPU_ASSERT_MSG(type >= 0 && type < STARPU_NARCH, "there is no type of worker %d", type);
    STARPU_ASSERT(implementation >= 0 && implementation < STARPU_MAXIMPLEMENTATIONS);
    return model.yoke_per_arch[type][implementation];
}

} // namespace

Duration duration_of(starpu_task& task) {
    return {[&task](const WorkerInfo& worker) -> std::optional<double> {
        // StarPU's way to say "unknown" is NaN.
        const std::optional<double> time = microseconds_on(task, session().worker(worker.id));
        return time && std::isfinite(*time) && *time >= 0 ? std::optional{std::min(*time * 1e-6, 1e30)} : std::nullopt;
    }};
}

} // namespace yoke::starpu

starpu_perfmodel starpu_perfmodel_nop{.type = STARPU_HISTORY_BASED, .symbol = "nop"};

void starpu_perfmodel_init(starpu_perfmodel* model) {
    std::memset(model->yoke_per_arch, 0, sizeof model->yoke_per_arch);
}

starpu_perfmodel_per_arch* starpu_perfmodel_get_model_per_devices(starpu_perfmodel* model, int impl, ...) {
    std::va_list devices;
    va_start(devices, impl);
    const int type = va_arg(devices, int);
    va_end(devices);
    return &yoke::starpu::entry_of(*model, impl, type);
}

int starpu_perfmodel_set_per_devices_cost_function(starpu_perfmodel* model, int impl,
                                                   starpu_perfmodel_per_arch_cost_function function, ...) {
    std::va_list devices;
    va_start(devices, function);
    const int type = va_arg(devices, int);
    va_end(devices);
    yoke::starpu::entry_of(*model, impl, type).cost_function = function;
    return 0;
}
