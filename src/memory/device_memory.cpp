#include "memory/device_memory.hpp"

#include "support/align.hpp"

#include <utility>

namespace yoke::detail {
namespace {

constexpr std::size_t first_slab = std::size_t{256} << 20;

} // namespace

DeviceMemory::DeviceMemory(Device& device, std::size_t capacity)
    : pool_{{[&device](std::size_t bytes) { return device.allocate(bytes); },
             [&device](std::byte* address, std::size_t /*bytes*/) { device.deallocate(address); }},
            capacity,
            first_slab} {}

bool DeviceMemory::allocate(Replica& replica, const AnyLayout& layout, std::size_t footprint) {
    std::byte* address = pool_.allocate(footprint);
    if (!address) return false;
    for (std::size_t index = 0; index < layout.part_count(); ++index) {
        replica.parts.push_back(address);
        address += align_up(layout.part(index).bytes(), SlabPool::alignment);
    }
    replica.pooled_bytes = footprint;
    set_pinned(pinned() + footprint);
    return true;
}

void DeviceMemory::free(Replica& replica) {
    if (replica.pooled_bytes > 0) {
        unlink(replica);
        pool_.deallocate(replica.parts.front(), std::exchange(replica.pooled_bytes, 0));
    }
    replica.parts.clear();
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
    link(replica);
    set_pinned(pinned() - replica.pooled_bytes);
}

void DeviceMemory::demote(Replica& replica) {
    if (replica.pooled_bytes == 0) return;
    replica.unwanted = true;
    if (replica.pins > 0) return;
    unlink(replica);
    link(replica);
}

void DeviceMemory::start_cleaning(Replica& replica) {
    replica.cleaning = true;
    replica.unwanted = true;
    cleaning_ += replica.pooled_bytes;
}

void DeviceMemory::link(Replica& replica) {
    replica.older = replica.unwanted ? nullptr : newest_;
    replica.newer = replica.unwanted ? oldest_ : nullptr;
    (replica.older ? replica.older->newer : oldest_) = &replica;
    (replica.newer ? replica.newer->older : newest_) = &replica;
}

void DeviceMemory::unlink(Replica& replica) {
    (replica.older ? replica.older->newer : oldest_) = replica.newer;
    (replica.newer ? replica.newer->older : newest_) = replica.older;
}

} // namespace yoke::detail
