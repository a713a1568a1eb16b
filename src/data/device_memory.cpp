#include "data/device_memory.hpp"

#include "support/align.hpp"

#include <utility>

namespace yoke::detail {
namespace {

constexpr std::size_t first_slab = std::size_t{256} << 20;

std::size_t padded_bytes(const Part& part, std::size_t granule) {
    if (part.bytes() == 0) return 0;
    const std::size_t unit = granule * part.element_size();
    return align_up((part.bytes() + unit - 1) / unit * unit, SlabPool::alignment);
}

} // namespace

std::size_t padded_bytes(const AnyLayout& layout, std::size_t granule) {
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < layout.part_count(); ++index)
        bytes += padded_bytes(layout.part(index), granule);
    return bytes;
}

DeviceMemory::DeviceMemory(Device& device, std::size_t capacity)
    : device_{&device}, granule_{device.describe().granule},
      pool_{{[&device](std::size_t bytes) { return device.allocate(bytes); },
             [&device](std::byte* address, std::size_t /*bytes*/) { device.deallocate(address); },
             device.describe().largest_allocation, device.allows_dividing()},
            capacity,
            first_slab} {}

bool DeviceMemory::allocate(Replica& replica, const AnyLayout& layout, std::size_t footprint) {
    std::byte* address = pool_.allocate(footprint);
    if (!address) return false;
    for (std::size_t index = 0; index < layout.part_count(); ++index) {
        const Part part = layout.part(index);
        replica.parts.push_back(address);
        if (part.bytes() > 0) device_->place(address, part);
        address += padded_bytes(part, granule_);
    }
    replica.pooled_bytes = footprint;
    used_ = pool_.used();
    set_pinned(pinned() + footprint);
    return true;
}

void DeviceMemory::free(Replica& replica) {
    if (replica.pooled_bytes > 0) {
        unlink(replica);
        pool_.deallocate(replica.parts.front(), std::exchange(replica.pooled_bytes, 0));
        used_ = pool_.used();
    }
    replica.parts.clear();
    replica.version = 0;
    replica.unwanted = false;
}

void DeviceMemory::pin(Replica& replica) {
    if (replica.pins++ > 0 || replica.pooled_bytes == 0) return;
    unlink(replica);
    set_pinned(pinned() + replica.pooled_bytes);
}

void DeviceMemory::unpin(Replica& replica) {
    if (--replica.pins > 0 || replica.pooled_bytes == 0) return;
    if (std::exchange(replica.cleaning, false)) cleaning_ -= replica.pooled_bytes;
    link(replica, replica.unwanted);
    set_pinned(pinned() - replica.pooled_bytes);
}

void DeviceMemory::demote(Replica& replica) {
    if (replica.pooled_bytes == 0) return;
    replica.unwanted = true;
    if (replica.pins == 0) put_first(replica);
}

void DeviceMemory::put_first(Replica& replica) {
    unlink(replica);
    link(replica, true);
}

std::vector<Replica*> DeviceMemory::some_victims() const {
    constexpr std::ptrdiff_t from_each_end = 32;
    std::vector<Replica*> victims;
    for (Replica* next = oldest_; next && std::ssize(victims) < from_each_end; next = next->newer)
        victims.push_back(next);
    const Replica* last_old = victims.empty() ? nullptr : victims.back();
    const std::ptrdiff_t old = std::ssize(victims);
    for (Replica* next = newest_; next != last_old && std::ssize(victims) < 2 * from_each_end; next = next->older)
        victims.push_back(next);
    std::reverse(victims.begin() + old, victims.end());
    return victims;
}

void DeviceMemory::start_cleaning(Replica& replica) {
    replica.cleaning = true;
    replica.unwanted = true;
    cleaning_ += replica.pooled_bytes;
}

void DeviceMemory::link(Replica& replica, bool first) {
    replica.older = first ? nullptr : newest_;
    replica.newer = first ? oldest_ : nullptr;
    (replica.older ? replica.older->newer : oldest_) = &replica;
    (replica.newer ? replica.newer->older : newest_) = &replica;
}

void DeviceMemory::unlink(Replica& replica) {
    (replica.older ? replica.older->newer : oldest_) = replica.newer;
    (replica.newer ? replica.newer->older : newest_) = replica.older;
}

} // namespace yoke::detail
