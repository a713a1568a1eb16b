#include "slab_pool.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <new>

namespace yoke::cuda {
namespace {

/// Every block and gap is a multiple of this, in size and address.
constexpr std::size_t granule = 256;

std::size_t rounded(std::size_t bytes) {
    return (std::max<std::size_t>(bytes, 1) + granule - 1) / granule * granule;
}

} // namespace

SlabPool::SlabPool(std::unique_ptr<std::pmr::memory_resource> source, Limits limits)
    : source_{std::move(source)}, limits_{limits} {}

SlabPool::~SlabPool() {
    for (const auto& [address, bytes] : slabs_) source_->deallocate(address, bytes, granule);
}

void* SlabPool::do_allocate(std::size_t bytes, std::size_t alignment) {
    constexpr std::size_t largest = std::numeric_limits<std::size_t>::max() / 4;
    if (bytes > largest || alignment > largest) throw std::bad_alloc{};
    bytes = rounded(bytes);
    const std::size_t needed = bytes + std::max(alignment, granule) - granule;

    std::unique_lock lock{mutex_};
    if (const auto fit = gaps_by_size_.lower_bound({needed, nullptr}); fit != gaps_by_size_.end()) {
        const auto [gap_bytes, gap] = *fit;
        remove_gap(gaps_.find(gap));
        return carve(gap, gap_bytes, bytes, alignment);
    }

    // Pinning can take seconds, and a task that needs a few bytes must not wait for that.
    lock.unlock();
    // A whole number of such blocks, so that equal tiles leave nothing over.
    const std::size_t slab_bytes = (limits_.slab + needed - 1) / needed * needed;
    auto* slab = static_cast<std::byte*>(source_->allocate(slab_bytes, granule));
    lock.lock();
    slabs_.emplace(slab, slab_bytes);
    return carve(slab, slab_bytes, bytes, alignment);
}

void SlabPool::do_deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) {
    auto* address = static_cast<std::byte*>(block);
    bytes = rounded(bytes);

    // Slabs can be adjacent, but one copy cannot span two of them, so gaps are never joined across the border.
    std::unique_lock lock{mutex_};
    if (const auto after = gaps_.find(address + bytes); after != gaps_.end() && !slabs_.contains(after->first)) {
        bytes += after->second;
        remove_gap(after);
    }
    if (const auto next = gaps_.lower_bound(address); next != gaps_.begin() && !slabs_.contains(address)) {
        if (const auto before = std::prev(next); before->first + before->second == address) {
            address = before->first;
            bytes += before->second;
            remove_gap(before);
        }
    }

    if (is_whole_slab(address, bytes) && idle_bytes_ + bytes > limits_.retained) {
        slabs_.erase(address);
        lock.unlock();
        source_->deallocate(address, bytes, granule);
    } else {
        add_gap(address, bytes);
    }
}

std::byte* SlabPool::carve(std::byte* gap, std::size_t gap_bytes, std::size_t bytes, std::size_t alignment) {
    void* aligned = gap;
    std::size_t room = gap_bytes;
    auto* block = static_cast<std::byte*>(std::align(alignment, bytes, aligned, room));
    add_gap(gap, gap_bytes - room);
    add_gap(block + bytes, room - bytes);
    return block;
}

void SlabPool::add_gap(std::byte* address, std::size_t bytes) {
    if (bytes == 0) return;
    gaps_.emplace(address, bytes);
    gaps_by_size_.emplace(bytes, address);
    if (is_whole_slab(address, bytes)) idle_bytes_ += bytes;
}

void SlabPool::remove_gap(Gaps::iterator gap) {
    if (is_whole_slab(gap->first, gap->second)) idle_bytes_ -= gap->second;
    gaps_by_size_.erase({gap->second, gap->first});
    gaps_.erase(gap);
}

bool SlabPool::is_whole_slab(std::byte* address, std::size_t bytes) const {
    const auto slab = slabs_.find(address);
    return slab != slabs_.end() && slab->second == bytes;
}

} // namespace yoke::cuda
