#pragma once

#include <yoke/starpu.hpp>

#include <string>
#include <vector>

namespace yoke::starpu {

/// A worker as StarPU numbers it. A sim device counts as a CPU.
struct Worker {
    WorkerInfo info;
    starpu_worker_archtype type;
    int device; ///< Its number among its kind; for a GPU, CUDA's.
};

/// What exists between `starpu_init` and `starpu_shutdown`.
struct Session {
    Runtime* runtime = nullptr; ///< Stays set while the runtime finishes its last tasks.
    std::vector<Worker> workers;
    std::uint32_t types = 0;         ///< Of the workers, as a `where` mask.
    unsigned nodes = 1;              ///< Main memory and the devices.
    std::optional<std::string> disk; ///< It is the node after those.
    std::size_t default_window = 0;

    /// Throws `UsageError` if there is none.
    [[nodiscard]] const Worker& worker(std::int64_t id) const;
    /// The first worker on the node, or null.
    [[nodiscard]] const Worker* worker_on(unsigned node) const;
};

/// Throws `UsageError` if the runtime has not been started.
Session& session();

/// Yoke's settings, as its own variables, `conf` and StarPU's variables give them.
Config make_config(const starpu_conf& conf);
/// Gives none if it is unset or empty. Throws `ConfigError` unless it is a whole number that an `int` holds.
std::optional<int> number_from_environment(const char* variable);

inline constexpr int conf_magic = 42;

} // namespace yoke::starpu
