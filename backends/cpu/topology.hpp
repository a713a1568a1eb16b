#pragma once

#include <yoke/config.hpp>
#include <yoke/data.hpp>

#include <hwloc.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace yoke::cpu {

/// A set of hardware threads or of NUMA nodes.
using Bitmap = std::shared_ptr<hwloc_bitmap_s>;

/// The cores of one NUMA node that a thread may use.
struct Domain {
    unsigned numa_node = 0;
    std::size_t cores = 0; ///< Physical cores.
    Bitmap cpus;
};

/// The machine's cores and NUMA nodes, numbered as the operating system numbers them.
class Topology {
public:
    /// Loaded once, as it is the largest part of starting a runtime.
    static std::shared_ptr<const Topology> of_machine();

    /// `synthetic` describes an imaginary machine in hwloc's notation.
    explicit Topology(const char* synthetic = nullptr);

    /// The calling thread's affinity mask, which the threads that it starts inherit.
    [[nodiscard]] Bitmap affinity() const;
    /// At least one domain, and none without a core.
    [[nodiscard]] std::vector<Domain> domains(const Bitmap& mask) const;

    void bind_thread(const Bitmap& cpus) const;
    void place(std::byte* address, std::size_t bytes, Placement placement) const;

private:
    [[nodiscard]] std::size_t cores_in(const Bitmap& cpus) const;

    std::shared_ptr<hwloc_topology> topology_;
};

/// The index of the domain of each of `workers` workers, in order, in proportion to the cores in `share`.
std::vector<std::size_t> spread(const std::vector<Domain>& domains, std::size_t workers, Share share = {});

} // namespace yoke::cpu
