#include "groups.hpp"

#include "job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace yoke::starpu_mpi {
namespace {

std::uint64_t salt_of(std::vector<int> members, int registration) {
    members.push_back(registration);
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(members.data()), members.size() * sizeof(int)});
}

} // namespace

int Group::in_cluster(int member) const {
    if (member < 0 || member >= size()) {
        throw UsageError{fmt::format("there is no rank {} in a communicator of {}", member, size())};
    }
    const int found = members[static_cast<std::size_t>(member)];
    if (found != MPI_UNDEFINED) return found;
    throw UsageError{fmt::format("rank {} is outside the communicator that StarPU-MPI was started with", member)};
}

Groups::Groups(MPI_Comm whole) {
    // MPI may give the next communicator the handle of one that is freed.
    const auto forget = [](MPI_Comm comm, int /*keyval*/, void* self, void* /*extra*/) {
        auto& groups = *static_cast<Groups*>(self);
        const std::scoped_lock lock{groups.mutex_};
        groups.known_.erase(comm);
        return MPI_SUCCESS;
    };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &keyval_, nullptr);
    MPI_Comm_group(whole, &whole_);
    add(whole);
    add(MPI_COMM_WORLD);
}

Groups::~Groups() {
    if (is_mpi_finalized()) return;
    while (!known_.empty()) MPI_Comm_delete_attr(known_.begin()->first, keyval_);
    MPI_Comm_free_keyval(&keyval_);
    MPI_Group_free(&whole_);
}

const Group& Groups::find(MPI_Comm comm, bool registers) {
    const std::scoped_lock lock{mutex_};
    if (const auto found = known_.find(comm); found != known_.end()) return found->second;

    Group group{.members = members_of(comm)};
    MPI_Comm_rank(comm, &group.rank);
    // Ranks may first use two communicators in different orders, so only registrations can be counted.
    group.salt = salt_of(group.members, registers ? ++registrations_[group.members] : 0);
    if (known_.empty()) group.salt = 0; // so that the cluster's errors show the program's own tags
    if (std::ranges::any_of(known_, [&](const auto& other) { return other.second.salt == group.salt; })) {
        throw UsageError{"two communicators have the same ranks; call starpu_mpi_comm_register on them before use"};
    }
    MPI_Comm_set_attr(comm, keyval_, this);
    return known_[comm] = std::move(group);
}

std::vector<int> Groups::members_of(MPI_Comm comm) const {
    int is_inter = 0;
    if (comm != MPI_COMM_NULL) MPI_Comm_test_inter(comm, &is_inter);
    if (comm == MPI_COMM_NULL || is_inter != 0) throw UsageError{"the communicator is null, or joins two groups"};
    int size = 0;
    MPI_Comm_size(comm, &size);
    std::vector<int> ranks(static_cast<std::size_t>(size));
    std::iota(ranks.begin(), ranks.end(), 0);
    std::vector<int> members(ranks.size());
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm_group(comm, &group);
    MPI_Group_translate_ranks(group, size, ranks.data(), whole_, members.data());
    MPI_Group_free(&group);
    return members;
}

} // namespace yoke::starpu_mpi

using namespace yoke::starpu_mpi;

int starpu_mpi_comm_register(MPI_Comm comm) {
    return status_of([&] { job().groups.add(comm); });
}

int starpu_mpi_comm_size(MPI_Comm comm, int* size) {
    return status_of([&] { *size = job().groups[comm].size(); });
}

int starpu_mpi_comm_rank(MPI_Comm comm, int* rank) {
    return status_of([&] { *rank = job().groups[comm].rank; });
}

int starpu_mpi_world_size() {
    return or_abort([] { return job().groups[MPI_COMM_WORLD].size(); });
}

int starpu_mpi_world_rank() {
    return or_abort([] { return job().groups[MPI_COMM_WORLD].rank; });
}
