#include "memory/host_memory.hpp"

#include "support/spin_lock.hpp"

#include <fmt/format.h>

#include <sys/mman.h>

namespace yoke::detail {
namespace {

/// From this size on, data gets pages of its own, which can be huge ones and are placed by their first touch.
constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Kept in the cache line before a supplied block.
using Supplier = std::shared_ptr<std::pmr::memory_resource>;

} // namespace

HostMemory::HostMemory(const Config& config, std::shared_ptr<std::pmr::memory_resource> pinned, Placer place,
                       bool untouched)
    : pinned_{std::move(pinned)}, place_{place}, untouched_{untouched},
      pager_{config.host_memory ? std::make_unique<Pager>(*config.host_memory, config.spill_directory) : nullptr} {}

std::pair<std::byte*, Origin> HostMemory::allocate(std::size_t bytes, Placement placement) try {
    if (bytes == 0) return {nullptr, Origin::none};
    if (pager_) return {pager_->allocate(bytes), Origin::pager};

    if (untouched_) placement = {};
    std::pair<std::byte*, Origin> block;
    if (placement.policy == Placement::Policy::pinned) {
        block = {static_cast<std::byte*>(pinned_->allocate(bytes, cache_line)), Origin::pinned};
    } else if (placement.policy == Placement::Policy::first_touch && bytes < huge_page) {
        block = {static_cast<std::byte*>(::operator new(bytes, std::align_val_t{cache_line})), Origin::heap};
    } else {
        block = {map_pages(bytes, placement), Origin::pages};
    }
    allocated_ += bytes;
    return block;
} catch (const std::bad_alloc&) {
    throw CapacityError{fmt::format("cannot allocate {} bytes of host memory", bytes)};
}

std::byte* HostMemory::allocate_from(const Supplier& source, std::size_t bytes) {
    auto* block = static_cast<std::byte*>(source->allocate(cache_line + bytes, cache_line));
    ::new (block) Supplier{source};
    allocated_ += bytes;
    return block + cache_line;
}

std::byte* HostMemory::map_pages(std::size_t bytes, Placement placement) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (untouched_ ? MAP_NORESERVE : 0), -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc{};
    madvise(pages, bytes, MADV_HUGEPAGE);
    try {
        if (placement.policy != Placement::Policy::first_touch)
            place_(static_cast<std::byte*>(pages), bytes, placement);
    } catch (...) {
        munmap(pages, bytes);
        throw;
    }
    return static_cast<std::byte*>(pages);
}

void HostMemory::deallocate(std::byte* address, std::size_t bytes, Origin origin) {
    switch (origin) {
    case Origin::none: return;
    case Origin::pager: pager_->deallocate(address, bytes); return;
    case Origin::heap: ::operator delete(address, std::align_val_t{cache_line}); break;
    case Origin::pages: munmap(address, bytes); break;
    case Origin::pinned: pinned_->deallocate(address, bytes, cache_line); break;
    case Origin::supplied:
        auto* block = reinterpret_cast<Supplier*>(address - cache_line);
        std::exchange(*block, nullptr)->deallocate(block, cache_line + bytes, cache_line);
        break;
    }
    allocated_ -= bytes;
}

} // namespace yoke::detail
