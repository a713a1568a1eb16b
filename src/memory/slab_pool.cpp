#include "memory/slab_pool.hpp"

#include <algorithm>
#include <numeric>

namespace yoke::detail {

SlabPool::SlabPool(Source source, std::size_t capacity, std::size_t first_slab)
    : source_{std::move(source)}, capacity_{capacity / alignment * alignment}, first_slab_{first_slab} {}

SlabPool::~SlabPool() {
    for (const auto& [address, bytes] : slabs_) source_.deallocate(address, bytes);
}

std::byte* SlabPool::allocate(std::size_t bytes) {
    auto best = free_by_size_.lower_bound({bytes, nullptr});
    if (best == free_by_size_.end() || (best->first > bytes && !source_.is_divisible)) {
        if (!grow(bytes)) return nullptr;
        best = free_by_size_.lower_bound({bytes, nullptr});
    }
    const auto [size, address] = *best;
    remove_free(free_.find(address));
    if (size > bytes) add_free(address + bytes, size - bytes);
    used_ += bytes;
    return address;
}

void SlabPool::deallocate(std::byte* address, std::size_t bytes) {
    used_ -= bytes;
    // Neighbours merge, but not across slabs: a copy may not span two of a driver's allocations.
    if (const auto next = free_.find(address + bytes); next != free_.end() && !slabs_.contains(next->first)) {
        bytes += next->second;
        remove_free(next);
    }
    if (auto before = free_.lower_bound(address); before != free_.begin() && !slabs_.contains(address)) {
        if (--before; before->first + before->second == address) {
            address = before->first;
            bytes += before->second;
            remove_free(before);
        }
    }
    add_free(address, bytes);
}

bool SlabPool::regroup(std::span<const std::size_t> blocks) {
    release_unused_slabs();
    const std::size_t bytes = std::reduce(blocks.begin(), blocks.end());
    if (!source_.is_divisible) return true;
    if (bytes <= source_.largest) return grow(bytes);
    // Shared among several slabs, they could leave a gap at the end of each.
    return bytes <= capacity_ - reserved_ &&
           std::ranges::all_of(blocks, [this](std::size_t block) { return add_slab(block); });
}

bool SlabPool::grow(std::size_t bytes) {
    if (bytes > std::min(capacity_ - used_, source_.largest)) return false;
    // Whole slabs of other sizes may never be wanted again.
    if (bytes > capacity_ - reserved_ || (!source_.is_divisible && spare() > first_slab_)) release_unused_slabs();
    if (bytes > capacity_ - reserved_) return false;

    constexpr std::size_t max_growth = 8;
    const std::size_t usual =
        source_.is_divisible ? std::clamp(reserved_, first_slab_, max_growth * first_slab_) : bytes;
    // A whole number of such blocks, so that equal tiles leave nothing over.
    const std::size_t size =
        std::min(std::min((usual + bytes - 1) / bytes, source_.largest / bytes) * bytes, capacity_ - reserved_);
    if (add_slab(size)) return true;
    release_unused_slabs();
    return add_slab(bytes);
}

bool SlabPool::add_slab(std::size_t bytes) {
    std::byte* slab = source_.allocate(bytes);
    if (!slab) return false;
    slabs_.emplace(slab, bytes);
    reserved_ += bytes;
    add_free(slab, bytes);
    return true;
}

void SlabPool::release_unused_slabs() {
    for (auto next = free_.begin(); next != free_.end();) {
        const auto range = next++;
        const auto slab = slabs_.find(range->first);
        if (slab == slabs_.end() || slab->second != range->second) continue;
        remove_free(range);
        source_.deallocate(slab->first, slab->second);
        reserved_ -= slab->second;
        slabs_.erase(slab);
    }
}

void SlabPool::add_free(std::byte* address, std::size_t bytes) {
    free_.emplace(address, bytes);
    free_by_size_.emplace(bytes, address);
}

void SlabPool::remove_free(Ranges::iterator range) {
    free_by_size_.erase({range->second, range->first});
    free_.erase(range);
}

} // namespace yoke::detail
