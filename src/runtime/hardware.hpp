#pragma once

#include "data/replicas.hpp"
#include "runtime/virtual_time.hpp"

#include <yoke/backend.hpp>

namespace yoke::detail {

/// The processors of one runtime, by worker. CPUs come first.
struct Hardware {
    /// Opens every backend.
    explicit Hardware(const Config& config);

    [[nodiscard]] std::span<const WorkerInfo> device_workers() const { return std::span{workers}.subspan(cpus); }
    [[nodiscard]] WorkerId worker_at(NodeId device) const { return cpus + device - 1; }
    [[nodiscard]] Device& device(const WorkerInfo& worker) const {
        return static_cast<Device&>(*processors[worker.id]);
    }
    /// Whether this is a simulation in which no body is called and no data is touched.
    [[nodiscard]] bool only_keeps_time() const { return virtual_time && !virtual_time->computes(); }
    [[nodiscard]] std::vector<DeviceSpec> device_specs() const;
    /// Ordinary memory if there is no device.
    [[nodiscard]] std::shared_ptr<std::pmr::memory_resource> pinned_memory() const;

    VirtualTime* virtual_time; ///< Null unless this is a simulation.
    std::vector<std::shared_ptr<Backend>> backends;
    std::vector<std::unique_ptr<Processor>> processors;
    std::vector<WorkerInfo> workers;
    WorkerId cpus = 0;
};

} // namespace yoke::detail
