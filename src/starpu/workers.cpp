#include "codelet.hpp"
#include "policy.hpp"

#include <algorithm>

namespace yoke::starpu {
namespace {

/// Before the start there are none.
std::vector<int> ids_of_type(starpu_worker_archtype type) {
    std::vector<int> ids;
    if (!starpu_is_initialized()) return ids;
    for (const Worker& worker : session().workers) {
        if (type == STARPU_ANY_WORKER || worker.type == type) ids.push_back(static_cast<int>(worker.info.id));
    }
    return ids;
}

const Worker& worker_or_abort(std::int64_t id) {
    return *or_abort([&] { return &session().worker(id); });
}

struct EachWorker {
    void (*function)(void*);
    void* argument;

    static void run(void** /*buffers*/, void* erased) {
        const auto& self = *static_cast<EachWorker*>(erased);
        self.function(self.argument);
    }
};

std::optional<WorkerId> calling_worker(std::optional<WorkerId> (Runtime::*ask)() const) {
    if (!starpu_is_initialized()) return std::nullopt;
    return popping_worker() ? popping_worker() : or_abort([=] { return (runtime().*ask)(); });
}

} // namespace
} // namespace yoke::starpu

using namespace yoke;
using namespace yoke::starpu;

int starpu_worker_get_count_by_type(starpu_worker_archtype type) {
    if (!starpu_is_initialized()) return 0;
    const std::vector<Worker>& workers = session().workers;
    return static_cast<int>(type == STARPU_ANY_WORKER ? std::ssize(workers)
                                                      : std::ranges::count(workers, type, &Worker::type));
}

unsigned starpu_worker_get_count() {
    return static_cast<unsigned>(starpu_worker_get_count_by_type(STARPU_ANY_WORKER));
}

unsigned starpu_cpu_worker_get_count() {
    return static_cast<unsigned>(starpu_worker_get_count_by_type(STARPU_CPU_WORKER));
}

unsigned starpu_cuda_worker_get_count() {
    return static_cast<unsigned>(starpu_worker_get_count_by_type(STARPU_CUDA_WORKER));
}

unsigned starpu_opencl_worker_get_count() {
    return static_cast<unsigned>(starpu_worker_get_count_by_type(STARPU_OPENCL_WORKER));
}

unsigned starpu_hip_worker_get_count() {
    return 0;
}

unsigned starpu_mpi_ms_worker_get_count() {
    return 0;
}

unsigned starpu_worker_get_ids_by_type(starpu_worker_archtype type, int* workerids, unsigned maxsize) {
    const std::vector<int> ids = or_abort([&] { return ids_of_type(type); });
    std::copy_n(ids.begin(), std::min<std::size_t>(ids.size(), maxsize), workerids);
    return ids.size() <= maxsize ? static_cast<unsigned>(ids.size()) : static_cast<unsigned>(-ERANGE);
}

int starpu_worker_get_by_type(starpu_worker_archtype type, int num) {
    const std::vector<int> ids = or_abort([&] { return ids_of_type(type); });
    return num >= 0 && num < std::ssize(ids) ? ids[static_cast<std::size_t>(num)] : -1;
}

int starpu_worker_get_by_devid(starpu_worker_archtype type, int devid) {
    const std::vector<int> ids = or_abort([&] { return ids_of_type(type); });
    const auto found = std::ranges::find(ids, devid, &starpu_worker_get_devid);
    return found != ids.end() ? *found : -1;
}

int starpu_worker_get_stream_workerids(unsigned devid, int* workerids, starpu_worker_archtype type) {
    const int id = starpu_worker_get_by_devid(type, static_cast<int>(devid));
    if (id >= 0) *workerids = id;
    return id >= 0 ? 1 : 0;
}

int starpu_worker_get_id() {
    const std::optional<WorkerId> id = calling_worker(&Runtime::current_worker);
    return id ? static_cast<int>(*id) : -1;
}

unsigned starpu_worker_get_id_check() {
    const int id = starpu_worker_get_id();
    STARPU_ASSERT_MSG(id >= 0, "the caller is not running on a worker");
    return static_cast<unsigned>(id);
}

starpu_worker_archtype starpu_worker_get_type(int id) {
    return worker_or_abort(id).type;
}

int starpu_worker_get_devid(int id) {
    return worker_or_abort(id).device;
}

void starpu_worker_get_name(int id, char* name, size_t size) {
    std::snprintf(name, size, "%s", worker_or_abort(id).info.name.c_str());
}

void starpu_worker_display_names(FILE* output, starpu_worker_archtype type) {
    for (const int id : or_abort([&] { return ids_of_type(type); })) {
        const WorkerInfo& info = worker_or_abort(id).info;
        std::fprintf(output, "%s: %s, memory node %u, NUMA node %u\n", info.name.c_str(), info.model.c_str(), info.node,
                     info.numa_node);
    }
}

void starpu_topology_print(FILE* output) {
    starpu_worker_display_names(output, STARPU_ANY_WORKER);
}

hwloc_cpuset_t starpu_worker_get_hwloc_cpuset(int id) {
    const unsigned numa_node = worker_or_abort(id).info.numa_node;
    hwloc_topology_t topology = nullptr;
    STARPU_ASSERT(hwloc_topology_init(&topology) == 0 && hwloc_topology_load(topology) == 0);
    hwloc_cpuset_t cores = hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(topology));
    hwloc_get_cpubind(topology, cores, HWLOC_CPUBIND_PROCESS);
    hwloc_obj_t node = hwloc_get_numanode_obj_by_os_index(topology, numa_node);
    if (node && hwloc_bitmap_intersects(cores, node->cpuset)) hwloc_bitmap_and(cores, cores, node->cpuset);
    hwloc_topology_destroy(topology);
    return cores;
}

int starpu_combined_worker_get_size() {
    return 1;
}

int starpu_combined_worker_get_rank() {
    return 0;
}

unsigned starpu_worker_get_memory_node(unsigned id) {
    return worker_or_abort(id).info.node;
}

unsigned starpu_worker_get_local_memory_node() {
    const std::optional<WorkerId> id = calling_worker(&Runtime::peek_current_worker);
    return id ? worker_or_abort(*id).info.node : STARPU_MAIN_RAM;
}

void starpu_execute_on_each_worker(void (*func)(void*), void* arg, uint32_t where) {
    or_abort([&] {
        refuse_inside_task("starpu_execute_on_each_worker");
        EachWorker call{func, arg};
        starpu_codelet codelet{.cpu_func = &EachWorker::run,
                               .cuda_func = &EachWorker::run,
                               .opencl_func = &EachWorker::run,
                               .name = "on each worker"};
        std::vector<starpu_task*> tasks;
        for (const Worker& worker : session().workers) {
            if ((where & STARPU_WORKER_TO_MASK(worker.type)) == 0) continue;
            starpu_task& task = *tasks.emplace_back(create_task());
            task.cl = &codelet;
            task.cl_arg = &call;
            task.detach = 0;
            task.execute_on_a_specific_worker = 1;
            task.workerid = worker.info.id;
            submit_task(task);
        }
        for (starpu_task* task : tasks) wait_for_task(*task);
    });
}
