#include "runtime/hardware.hpp"

#include "cpu/cpu_backend.hpp"

#include <yoke/sim.hpp>

#include <fmt/format.h>

#include <mutex>
#include <set>

namespace yoke {
namespace {

struct Registry {
    std::mutex mutex;
    std::vector<std::shared_ptr<Backend>> backends;
};

Registry& registry() {
    static Registry instance;
    return instance;
}

std::vector<std::shared_ptr<Backend>> backends_for(const Config& config) {
    const std::scoped_lock lock{registry().mutex};
    std::vector<std::shared_ptr<Backend>> backends = registry().backends;
    backends.insert(backends.end(), config.backends.begin(), config.backends.end());
    if (config.sim_devices > 0) backends.push_back(sim::make_backend({.devices = config.sim_devices}));
    std::ranges::stable_sort(backends, {}, [](const auto& backend) { return backend && backend->is_generic(); });
    backends.push_back(cpu::make_backend());
    return backends;
}

bool is_device(const std::unique_ptr<Processor>& processor) {
    return dynamic_cast<const Device*>(processor.get()) != nullptr;
}

} // namespace

void register_backend(std::shared_ptr<Backend> backend) {
    if (!backend) throw UsageError{"the backend is null"};
    const std::scoped_lock lock{registry().mutex};
    registry().backends.push_back(std::move(backend));
}

std::vector<Absence> find_absences(const Config& config, std::span<const WorkerInfo> workers) {
    std::vector<Absence> absences;
    for (const auto& backend : backends_for(config)) {
        if (backend) std::ranges::move(backend->absences(config, workers), std::back_inserter(absences));
    }
    return absences;
}

namespace detail {

Hardware::Hardware(const Config& config)
    : virtual_time{config.backends.empty() ? nullptr : dynamic_cast<VirtualTime*>(config.backends.front().get())},
      backends{virtual_time ? config.backends : backends_for(config)} {
    std::vector<WorkerInfo> devices;
    for (const auto& backend : backends) {
        if (!backend) throw ConfigError{"Config::backends holds a null backend"};
        for (auto& processor : backend->open(config, devices)) {
            if (is_device(processor)) devices.push_back(processor->describe());
            processors.push_back(std::move(processor));
        }
    }
    if (devices.size() >= max_nodes) {
        throw ConfigError{fmt::format("{} devices are more than the limit of {}", devices.size(), max_nodes - 1)};
    }
    std::ranges::stable_sort(processors, {}, is_device);
    cpus = static_cast<WorkerId>(processors.size() - devices.size());

    std::set<std::string> names;
    for (const auto& processor : processors) {
        WorkerInfo worker = processor->describe();
        worker.id = static_cast<WorkerId>(workers.size());
        worker.node = worker.id < cpus ? host_node : worker.id - cpus + 1;
        worker.memory = std::min(worker.memory, config.device_memory.value_or(worker.memory));
        // Two backends of one kind number their processors alike.
        for (unsigned number = 0; !names.insert(worker.name).second; ++number) {
            worker.name = fmt::format("{} {}", worker.kind.name(), number);
        }
        workers.push_back(std::move(worker));
    }
}

std::vector<DeviceSpec> Hardware::device_specs() const {
    std::vector<DeviceSpec> specs;
    for (const WorkerInfo& worker : device_workers()) specs.push_back({&device(worker), worker.memory});
    return specs;
}

std::shared_ptr<std::pmr::memory_resource> Hardware::pinned_memory() const {
    for (const WorkerInfo& worker : device_workers()) {
        if (auto pinned = device(worker).pinned_memory(); pinned.get() != std::pmr::new_delete_resource())
            return pinned;
    }
    return {std::shared_ptr<void>{}, std::pmr::new_delete_resource()};
}

} // namespace detail
} // namespace yoke
