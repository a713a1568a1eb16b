// The calls that bring registered data to a rank outside any task.

#include "residence.hpp"
#include "transfers.hpp"

namespace yoke::starpu_mpi {
namespace {

/// Returns this rank's part in the transfer, if there is one.
std::optional<Way> fetch(MPI_Comm comm, starpu_data_handle_t handle, int node) {
    const auto lock = lock_to_plan("starpu_mpi_get_data_on_node");
    const Group& group = job().groups[comm];
    const int reader = group.in_cluster(node);
    Residence& residence = Residence::of(handle);
    if (residence.rank() == node || residence.rank() == STARPU_MPI_PER_NODE) return std::nullopt;

    if (residence.rank() == group.rank) prepare_access(handle, Mode::read);
    const mpi::Handle& data = residence.adopted(group);
    residence.end_reduction(0);
    const bool takes_part = (node == group.rank || residence.rank() == group.rank) && !residence.has_copy(reader);
    if (takes_part && node == group.rank) prepare_access(handle, Mode::write);
    job().cluster.fetch(data, reader);
    if (!is_cache_enabled) residence.drop_copies();
    if (!takes_part) return std::nullopt;
    return node == group.rank ? Way::receive : Way::send;
}

void fetch_and_wait(MPI_Comm comm, starpu_data_handle_t handle, int node) {
    const std::optional<Way> way = fetch(comm, handle, node);
    if (way == Way::receive) starpu::runtime().wait(starpu::data_of(handle));
    // Only a writer comes after the send. The owner has no other reason to wait than that it may call MPI next.
    if (way == Way::send && job().is_serialized)
        starpu::runtime().acquire(read_write(starpu::data_of(handle))).release();
}

int copy(starpu_data_handle_t dst, starpu_data_handle_t src, MPI_Comm comm, bool waits, Callback callback,
         int priority) {
    auto lock = lock_to_plan("starpu_mpi_data_cpy");
    const Group& group = job().groups[comm];
    Residence& from = Residence::of(src);
    Residence& to = Residence::of(dst);
    const bool is_source = from.rank() == group.rank || from.rank() == STARPU_MPI_PER_NODE;
    const bool is_target = to.rank() == group.rank || to.rank() == STARPU_MPI_PER_NODE;
    std::optional<Message> message;
    if (from.rank() != to.rank() && from.rank() != STARPU_MPI_PER_NODE) {
        const int source = group.in_cluster(from.rank());
        const int target = group.in_cluster(to.rank());
        if (is_source) message = {Way::send, starpu::data_of(src), target, to.key(Use::copy), priority};
        if (is_target) message = {Way::receive, starpu::data_of(dst), source, to.key(Use::copy)};
    }
    from.end_reduction(priority);
    to.end_reduction(priority);
    if (dst != src && to.has_copy(job().cluster.rank())) to.invalidate_copy();
    to.drop_copies();
    lock.unlock();

    if (!is_target) callback = {};
    if (is_source) prepare_access(src, Mode::read);
    if (is_target && message) prepare_access(dst, Mode::write);
    if (message && !waits) {
        post(*message, callback);
    } else if (message) {
        Request::post(*message)->wait();
        callback();
    } else if (dst == src) {
        callback();
    } else if (is_target) {
        return starpu_data_cpy_priority(dst, src, waits ? 0 : 1, callback.function, callback.argument, priority);
    }
    return 0;
}

} // namespace
} // namespace yoke::starpu_mpi

using namespace yoke::starpu_mpi;

int starpu_mpi_get_data_on_node(MPI_Comm comm, starpu_data_handle_t handle, int node) {
    return status_of([&] { fetch_and_wait(comm, handle, node); });
}

int starpu_mpi_get_data_on_node_detached(MPI_Comm comm, starpu_data_handle_t handle, int node, void (*callback)(void*),
                                         void* arg) {
    return status_of([&] {
        if (fetch(comm, handle, node) != Way::receive || !callback) return;
        const auto done = [=](const std::exception_ptr& /*error*/) { Callback{callback, arg}(); };
        yoke::starpu::runtime().submit([](auto /*buffers*/) {}, read(yoke::starpu::data_of(handle)), yoke::Inline{},
                                       yoke::OnDone{done});
    });
}

void starpu_mpi_get_data_on_all_nodes_detached(MPI_Comm comm, starpu_data_handle_t handle) {
    or_abort([&] {
        for (int node = 0, size = job().groups[comm].size(); node < size; ++node) fetch(comm, handle, node);
    });
}

void starpu_mpi_data_migrate(MPI_Comm comm, starpu_data_handle_t handle, int new_rank) {
    or_abort([&] {
        const auto lock = lock_to_plan("starpu_mpi_data_migrate");
        Residence::of(handle).migrate(job().groups[comm], new_rank);
    });
}

int starpu_mpi_data_cpy_priority(starpu_data_handle_t dst, starpu_data_handle_t src, MPI_Comm comm, int asynchronous,
                                 void (*callback)(void*), void* callback_arg, int priority) {
    return status_of([&] { return copy(dst, src, comm, asynchronous == 0, {callback, callback_arg}, priority); });
}

int starpu_mpi_data_cpy(starpu_data_handle_t dst, starpu_data_handle_t src, MPI_Comm comm, int asynchronous,
                        void (*callback)(void*), void* callback_arg) {
    return starpu_mpi_data_cpy_priority(dst, src, comm, asynchronous, callback, callback_arg, STARPU_DEFAULT_PRIO);
}

int starpu_mpi_redux_data_prio(MPI_Comm /*comm*/, starpu_data_handle_t handle, int prio) {
    return status_of([&] {
        const auto lock = lock_to_plan("starpu_mpi_redux_data");
        Residence::of(handle).end_reduction(prio);
    });
}

int starpu_mpi_redux_data(MPI_Comm comm, starpu_data_handle_t handle) {
    return starpu_mpi_redux_data_prio(comm, handle, STARPU_DEFAULT_PRIO);
}

int starpu_mpi_redux_data_tree(MPI_Comm comm, starpu_data_handle_t handle, int /*arity*/) {
    return starpu_mpi_redux_data(comm, handle);
}

int starpu_mpi_redux_data_prio_tree(MPI_Comm comm, starpu_data_handle_t handle, int prio, int /*arity*/) {
    return starpu_mpi_redux_data_prio(comm, handle, prio);
}
