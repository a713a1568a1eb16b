// StarPU's cache is the cluster's knowledge of which ranks have a copy.

#include "residence.hpp"

namespace yoke::starpu_mpi {
namespace {

/// Returns whether `holder`, or else this rank, has a copy. With `assumes`, it has one from now on.
bool is_cached(starpu_data_handle_t handle, std::optional<int> holder, bool assumes) {
    Residence* residence = Residence::find(handle);
    if (!is_cache_enabled || !residence || residence->rank() < 0) return false;
    const std::scoped_lock lock{job().mutex};
    const Group& group = job().groups[residence->comm()];
    const int rank = group.in_cluster(holder.value_or(group.rank));
    if (residence->has_copy(rank)) return true;
    if (assumes) job().cluster.assume_copy(residence->adopted(group), rank);
    return false;
}

void flush_all() {
    const std::scoped_lock lock{job().mutex};
    // Flushing submits tasks, and so may run callbacks that unregister data.
    const std::unordered_set<Residence*>& adopted = job().adopted;
    for (Residence* residence : std::vector(adopted.begin(), adopted.end())) {
        if (adopted.contains(residence)) residence->flush();
    }
}

} // namespace
} // namespace yoke::starpu_mpi

using namespace yoke::starpu_mpi;

int starpu_mpi_cache_is_enabled() {
    return is_cache_enabled;
}

int starpu_mpi_cache_set(int enabled) {
    return status_of([&] {
        if (enabled == 0) flush_all();
        is_cache_enabled = enabled != 0;
    });
}

void starpu_mpi_cache_flush(MPI_Comm /*comm*/, starpu_data_handle_t handle) {
    or_abort([&] {
        const std::scoped_lock lock{job().mutex};
        if (Residence* residence = Residence::find(handle)) residence->flush();
    });
}

void starpu_mpi_cache_flush_all_data(MPI_Comm /*comm*/) {
    or_abort(flush_all);
}

int starpu_mpi_cached_receive(starpu_data_handle_t handle) {
    return or_abort([&] { return is_cached(handle, std::nullopt, false); });
}

int starpu_mpi_cached_receive_set(starpu_data_handle_t handle) {
    return or_abort([&] { return is_cached(handle, std::nullopt, true); });
}

int starpu_mpi_cached_send(starpu_data_handle_t handle, int dest) {
    return or_abort([&] { return is_cached(handle, dest, false); });
}

int starpu_mpi_cached_send_set(starpu_data_handle_t handle, int dest) {
    return or_abort([&] { return is_cached(handle, dest, true); });
}
