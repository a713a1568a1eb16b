#include "topology.hpp"

#include <yoke/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>

namespace yoke::cpu {
namespace {

Bitmap copy_of(hwloc_const_bitmap_t bits) {
    hwloc_bitmap_t copy = hwloc_bitmap_dup(bits);
    if (copy == nullptr) throw std::bad_alloc{};
    return {copy, hwloc_bitmap_free};
}

void require(int status) {
    if (status == 0) return;
    throw Error{fmt::format("hwloc cannot read the machine's topology: {}", std::generic_category().message(errno))};
}

/// Leaves cores and NUMA nodes. The x86 component visits every core, and the plugins open drivers and displays.
void discover_little(hwloc_topology_t topology) {
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    // A NUMA node takes its cores from the object it hangs from; without these, each would claim the whole machine.
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
#if HWLOC_API_VERSION >= 0x00020100
    for (const char* component : {"x86", "pci", "opencl", "gl", "cuda", "nvml", "rsmi", "levelzero"}) {
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, component);
    }
#endif
#if HWLOC_API_VERSION >= 0x00020800
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
                                           HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS);
#endif
}

} // namespace

std::shared_ptr<const Topology> Topology::of_machine() {
    static const auto machine = std::make_shared<const Topology>();
    return machine;
}

Topology::Topology(const char* synthetic) {
    hwloc_topology_t topology = nullptr;
    require(hwloc_topology_init(&topology));
    topology_.reset(topology, hwloc_topology_destroy);
    discover_little(topology);
    if (synthetic != nullptr) require(hwloc_topology_set_synthetic(topology, synthetic));
    require(hwloc_topology_load(topology));
}

Bitmap Topology::affinity() const {
    const hwloc_const_cpuset_t all = hwloc_topology_get_allowed_cpuset(topology_.get());
    Bitmap mask = copy_of(all);
    return hwloc_get_cpubind(topology_.get(), mask.get(), HWLOC_CPUBIND_THREAD) == 0 ? mask : copy_of(all);
}

std::size_t Topology::cores_in(const Bitmap& cpus) const {
    std::size_t cores = 0;
    hwloc_obj_t core = nullptr;
    while ((core = hwloc_get_next_obj_covering_cpuset_by_type(topology_.get(), cpus.get(), HWLOC_OBJ_CORE, core))) {
        ++cores;
    }
    // Some sandboxes show hardware threads only.
    return cores > 0 ? cores : static_cast<std::size_t>(hwloc_bitmap_weight(cpus.get()));
}

std::vector<Domain> Topology::domains(const Bitmap& mask) const {
    std::vector<Domain> domains;
    // A core can be local to several nodes, such as DRAM and HBM. The first one takes it.
    const Bitmap unclaimed = copy_of(mask.get());
    hwloc_obj_t node = nullptr;
    while ((node = hwloc_get_next_obj_by_type(topology_.get(), HWLOC_OBJ_NUMANODE, node))) {
        const Bitmap cpus = copy_of(node->cpuset);
        hwloc_bitmap_and(cpus.get(), cpus.get(), unclaimed.get());
        hwloc_bitmap_andnot(unclaimed.get(), unclaimed.get(), cpus.get());
        if (const std::size_t cores = cores_in(cpus); cores > 0) domains.push_back({node->os_index, cores, cpus});
    }
    // What is left is on nodes whose memory this process may not use.
    if (const std::size_t cores = cores_in(unclaimed); cores > 0 || domains.empty()) {
        const unsigned first_node = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_NUMANODE, 0)->os_index;
        domains.push_back({first_node, std::max<std::size_t>(cores, 1), unclaimed});
    }
    return domains;
}

void Topology::bind_thread(const Bitmap& cpus) const {
    // Binding only helps speed, so a system that forbids it is no error.
    hwloc_set_cpubind(topology_.get(), cpus.get(), HWLOC_CPUBIND_THREAD);
}

void Topology::place(std::byte* address, std::size_t bytes, Placement placement) const {
    hwloc_const_nodeset_t nodes = hwloc_topology_get_topology_nodeset(topology_.get());
    const int node_count = hwloc_bitmap_weight(nodes);
    hwloc_membind_policy_t policy = HWLOC_MEMBIND_INTERLEAVE;
    if (placement.policy == Placement::Policy::bound) {
        const hwloc_obj* node = hwloc_get_numanode_obj_by_os_index(topology_.get(), placement.numa_node);
        if (node == nullptr) {
            throw UsageError{fmt::format("there is no NUMA node {} among the {} that this process may use",
                                         placement.numa_node, node_count)};
        }
        nodes = node->nodeset;
        policy = HWLOC_MEMBIND_BIND;
    }
    if (node_count < 2 || bytes == 0) return;
    // Containers often forbid this call. The pages then go where they are first touched.
    hwloc_set_area_membind(topology_.get(), address, bytes, nodes, policy, HWLOC_MEMBIND_BYNODESET);
}

std::vector<std::size_t> spread(const std::vector<Domain>& domains, std::size_t workers, Share share) {
    std::vector<std::size_t> domain_of_core;
    for (std::size_t index = 0; index < domains.size(); ++index) {
        domain_of_core.insert(domain_of_core.end(), domains[index].cores, index);
    }
    const std::size_t cores = domain_of_core.size();
    std::vector<std::size_t> result(workers);
    for (std::size_t worker = 0; worker < workers; ++worker) {
        result[worker] = domain_of_core[share.first(cores) + worker * share.size(cores) / workers];
    }
    return result;
}

} // namespace yoke::cpu
