#pragma once

#include "memory/pager.hpp"

#include <yoke/config.hpp>
#include <yoke/data.hpp>

#include <atomic>
#include <memory_resource>

namespace yoke::detail {

/// Where a block of owned host memory came from.
enum class Origin : std::uint8_t { none, heap, pages, pinned, pager, supplied };

/// Allocates the host copies of owned data.
class HostMemory {
public:
    using Placer = void (*)(std::byte* pages, std::size_t bytes, Placement placement);

    /// If `untouched`, as in a simulation, it may promise more than the machine has.
    HostMemory(const Config& config, std::shared_ptr<std::pmr::memory_resource> pinned, Placer place, bool untouched);

    /// Returns memory aligned to a cache line, or throws `CapacityError`.
    std::pair<std::byte*, Origin> allocate(std::size_t bytes, Placement placement);
    /// Returns a block of `Origin::supplied`, which keeps `source` alive.
    std::byte* allocate_from(const std::shared_ptr<std::pmr::memory_resource>& source, std::size_t bytes);
    void deallocate(std::byte* address, std::size_t bytes, Origin origin);

    [[nodiscard]] const std::shared_ptr<std::pmr::memory_resource>& pinned() const { return pinned_; }
    /// Null unless host memory is limited.
    [[nodiscard]] Pager* pager() const { return pager_.get(); }
    [[nodiscard]] std::size_t resident_bytes() const { return pager_ ? pager_->resident_bytes() : allocated_.load(); }

private:
    std::byte* map_pages(std::size_t bytes, Placement placement);

    std::shared_ptr<std::pmr::memory_resource> pinned_;
    Placer place_;
    bool untouched_;
    std::unique_ptr<Pager> pager_;
    std::atomic<std::size_t> allocated_{0};
};

} // namespace yoke::detail
