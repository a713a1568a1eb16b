#include "session.hpp"

#include <yoke/mpi/cluster.hpp>

#include <sched.h>

#include <algorithm>
#include <cstdlib>

namespace yoke::mpi {
namespace {

/// This rank's place among those on the host that see the same resources.
Share share_among_equals(const detail::Communicator& host, std::string_view resources) {
    const std::uint64_t mine = std::hash<std::string_view>{}(resources);
    std::vector<std::uint64_t> all(static_cast<std::size_t>(host.size()));
    MPI_Allgather(&mine, 1, MPI_UINT64_T, all.data(), 1, MPI_UINT64_T, host.get());
    return {static_cast<std::size_t>(std::count(all.begin(), all.begin() + host.rank(), mine)),
            static_cast<std::size_t>(std::ranges::count(all, mine))};
}

} // namespace

Config share_host(Config config, MPI_Comm communicator) {
    detail::require_mpi(MPI_THREAD_SINGLE);
    const auto host = detail::Communicator::on_host(communicator);

    // A launcher may already have given each rank its own.
    constexpr std::size_t sets_for_any_machine = 16;
    std::array<cpu_set_t, sets_for_any_machine> mask{};
    sched_getaffinity(0, sizeof mask, mask.data());
    config.core_share = share_among_equals(host, {reinterpret_cast<const char*>(mask.data()), sizeof mask});
    const char* gpus = std::getenv("CUDA_VISIBLE_DEVICES");
    config.device_share = share_among_equals(host, gpus ? gpus : "all");
    return config;
}

} // namespace yoke::mpi
