// Handing out runs of tags. Ranks that make the same calls get the same runs.

#include "job.hpp"

#include <fmt/format.h>

namespace yoke::starpu_mpi {
namespace {

constexpr std::int64_t largest_tag = std::numeric_limits<std::int64_t>::max();

std::mutex ranges_mutex;
std::map<std::int64_t, std::int64_t> tag_ranges; ///< From the first of each to its end.

std::int64_t allocate_tags(std::int64_t count) {
    const std::scoped_lock lock{ranges_mutex};
    std::int64_t first = 0;
    for (const auto& [taken, end] : tag_ranges) {
        if (taken - first >= count) break;
        first = end;
    }
    if (count <= 0 || count > largest_tag - first) return -1;
    tag_ranges.emplace(first, first + count);
    return first;
}

} // namespace
} // namespace yoke::starpu_mpi

using namespace yoke::starpu_mpi;

int64_t starpu_mpi_tags_allocate(int64_t nbtags) {
    return or_abort([&] { return allocate_tags(nbtags); });
}

void starpu_mpi_tags_free(int64_t mintag) {
    or_abort([&] {
        const std::scoped_lock lock{ranges_mutex};
        if (mintag == -1 || tag_ranges.erase(mintag) > 0) return;
        throw yoke::UsageError{fmt::format("no run of tags starts at {}", mintag)};
    });
}

int starpu_mpi_comm_get_attr(MPI_Comm /*comm*/, int keyval, void* attribute_val, int* flag) {
    *flag = keyval == STARPU_MPI_TAG_UB;
    if (*flag != 0) *static_cast<const std::int64_t**>(attribute_val) = &largest_tag;
    return 0;
}
