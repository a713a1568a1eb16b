#pragma once

#include "graph/task.hpp"

#include <yoke/worker.hpp>

#include <map>

namespace yoke::simulation {

/// Identical workers.
struct Processors {
    /// How a codelet differs from the nominal rates.
    struct Codelet {
        double flops = 0;
        double share = 1; ///< How much of a device it takes while it runs.
    };

    std::size_t count = 0;
    WorkerInfo info;       ///< With the `id` of the first.
    double peer_bytes = 0; ///< 0 if copies between devices go through the host.
    std::map<std::string, Codelet, std::less<>> codelets;

    [[nodiscard]] double seconds(detail::Task& task) const;
    [[nodiscard]] double share(const detail::Task& task) const;
};

struct Description {
    /// Throws `ConfigError`, naming the field at fault.
    static Description parse(std::string_view json);

    Processors cpus;
    std::vector<Processors> devices;
};

} // namespace yoke::simulation
