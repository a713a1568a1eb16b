#include "residence.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

namespace yoke::starpu_mpi {
namespace {

/// Gives the whole pages among these bytes back to the system.
void release_pages(std::byte* first, std::size_t bytes) {
    const auto page = static_cast<std::size_t>(getpagesize());
    void* start = first;
    if (std::align(page, page, start, bytes)) madvise(start, bytes / page * page, MADV_DONTNEED);
}

/// Whether Yoke can free it.
bool is_own_memory(starpu_data_handle_t handle) {
    return starpu_data_get_home_node(handle) < 0 && !starpu::is_child(handle) &&
           starpu_data_get_interface_id(handle) < STARPU_MAX_INTERFACE_ID;
}

/// A handle keeps its addresses, so without this a rank would hold on to all that it has ever received.
void discard(starpu_data_handle_t handle, std::shared_ptr<void> charge) {
    const Data<starpu::InterfaceLayout>& data = starpu::data_of(handle);
    const auto release = [&parts = data.layout().arrays](auto buffers) {
        for (std::size_t index = 0; index < parts.size(); ++index) {
            release_pages(buffers.template pointer<std::byte>(index), parts[index].bytes());
        }
    };
    OnDone settle{[charge = std::move(charge)](const std::exception_ptr& /*error*/) mutable { charge.reset(); }};
    starpu::runtime().submit(release, write(data), Inline{}, std::move(settle));
    starpu::runtime().invalidate(data);
}

} // namespace

Residence::~Residence() {
    if (data_ && is_own_memory(handle_)) {
        const std::scoped_lock lock{job().mutex};
        starpu::keep_until_freed(handle_, job().cluster.give_up_copy(data_));
    }
    withdraw();
}

Residence* Residence::find(starpu_data_handle_t handle) {
    return static_cast<Residence*>(starpu::attachment_of(handle).get());
}

Residence& Residence::of(starpu_data_handle_t handle) {
    Residence* found = find(handle);
    if (!found || found->rank_ == unset) throw UsageError{"the data has no rank; call starpu_mpi_data_register"};
    return *found;
}

void Residence::set(starpu_mpi_tag_t tag, int rank, MPI_Comm comm) {
    if (tag < unset || rank < STARPU_MPI_PER_NODE) {
        throw UsageError{fmt::format("data cannot have tag {} and rank {}", tag, rank)};
    }
    if (tag != unset && std::exchange(tag_, tag) != tag) withdraw();
    if (rank == unset) return;
    if (rank != rank_ || comm != comm_) withdraw();
    rank_ = rank;
    comm_ = comm;
}

std::uint64_t Residence::key(Use use) const {
    if (tag_ == unset) throw UsageError{"data that goes to another rank needs a tag; call starpu_mpi_data_register"};
    return job().groups[comm_].key(use, tag_);
}

const mpi::Handle& Residence::adopted(const Group& group) {
    const int owner = group.in_cluster(rank_);
    if (data_ && owner == owner_) return data_;
    withdraw();
    const Handle& local = starpu::data_of(handle_);
    data_ = job().cluster.adopt(shape_of(local), local, owner, key(Use::program));
    owner_ = owner;
    job().adopted.insert(this);
    return data_;
}

const mpi::Handle& Residence::reducible(const Group& group) {
    adopted(group);
    if (std::exchange(is_reducible_, true)) return data_;
    const auto enable = [handle = handle_](const Handle& local) {
        if (local != starpu::data_of(handle)) starpu::share_reduction(handle, local);
    };
    job().cluster.set_reduction(data_, {enable, std::bind_front(&starpu::submit_combination, handle_)});
    return data_;
}

void Residence::migrate(const Group& group, int new_rank) {
    if (new_rank == rank_) return;
    const int new_owner = group.in_cluster(new_rank);
    if (rank_ == group.rank) prepare_access(handle_, Mode::read);
    if (new_rank == group.rank) prepare_access(handle_, Mode::write);
    const bool is_left_behind = new_rank != group.rank && (rank_ == group.rank || holds_copy());
    job().cluster.migrate(adopted(group), new_owner);
    rank_ = new_rank;
    owner_ = new_owner;
    is_stale_ = false;
    // In StarPU, a migration ends with a flush.
    if (is_left_behind && is_cache_enabled) free_copy();
}

bool Residence::has_copy(int holder) const {
    return data_ && holder != owner_ && job().cluster.has_copy(data_, holder);
}

void Residence::drop_copies() {
    if (data_) job().cluster.drop_copies(data_);
}

void Residence::invalidate_copy() {
    is_stale_ = is_own_memory(handle_);
    if (is_stale_) starpu::runtime().invalidate(starpu::data_of(handle_));
}

bool Residence::holds_copy() const {
    // The program may since have put something of its own in place of a stale copy.
    return (is_stale_ && starpu::is_blank(handle_)) || has_copy(job().cluster.rank());
}

void Residence::free_copy() {
    if (is_own_memory(handle_)) discard(handle_, job().cluster.give_up_copy(data_));
}

void Residence::flush() {
    const bool had_copy = holds_copy();
    is_stale_ = false;
    drop_copies();
    if (had_copy) free_copy();
}

void Residence::end_reduction(int priority) {
    if (data_) job().cluster.end_reduction(data_, Priority{priority});
}

void Residence::withdraw() {
    if (!data_) return;
    const std::scoped_lock lock{job().mutex};
    drop_copies();
    data_ = {};
    is_reducible_ = is_stale_ = false;
    job().adopted.erase(this);
}

} // namespace yoke::starpu_mpi

using namespace yoke::starpu_mpi;

void starpu_mpi_data_register_comm(starpu_data_handle_t handle, starpu_mpi_tag_t tag, int rank, MPI_Comm comm) {
    or_abort([&] {
        if (!Residence::find(handle)) yoke::starpu::attachment_of(handle) = std::make_shared<Residence>(handle);
        Residence::find(handle)->set(tag, rank, comm);
    });
}

void starpu_mpi_data_set_tag(starpu_data_handle_t handle, starpu_mpi_tag_t tag) {
    starpu_mpi_data_register_comm(handle, tag, unset, MPI_COMM_WORLD);
}

void starpu_mpi_data_set_rank_comm(starpu_data_handle_t handle, int rank, MPI_Comm comm) {
    starpu_mpi_data_register_comm(handle, unset, rank, comm);
}

int starpu_mpi_data_get_rank(starpu_data_handle_t handle) {
    const Residence* residence = or_abort([&] { return Residence::find(handle); });
    return residence ? residence->rank() : unset;
}

starpu_mpi_tag_t starpu_mpi_data_get_tag(starpu_data_handle_t handle) {
    const Residence* residence = or_abort([&] { return Residence::find(handle); });
    return residence ? residence->tag() : unset;
}
