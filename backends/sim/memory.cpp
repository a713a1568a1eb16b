#include "memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <iterator>

namespace yoke::sim {
namespace {

/// Huge as an integer and as a floating-point number of any width.
constexpr int junk = 0x7b;
/// Filling more would commit pages that most programs never use.
constexpr std::size_t junk_bytes = std::size_t{1} << 20;

std::uintptr_t number(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address);
}

} // namespace

void Ranges::insert(const void* address, std::size_t bytes) {
    const std::scoped_lock lock{mutex_};
    sizes_[number(address)] = bytes;
}

void Ranges::erase(const void* address) {
    const std::scoped_lock lock{mutex_};
    sizes_.erase(number(address));
}

bool Ranges::contain(const void* address, std::size_t bytes) const {
    const std::scoped_lock lock{mutex_};
    const auto next = sizes_.upper_bound(number(address));
    if (next == sizes_.begin()) return false;
    const auto [start, size] = *std::prev(next);
    const std::size_t offset = number(address) - start;
    return offset < size && bytes <= size - offset;
}

std::shared_ptr<PinnedMemory> PinnedMemory::shared() {
    static const auto memory = std::make_shared<PinnedMemory>();
    return memory;
}

void* PinnedMemory::do_allocate(std::size_t bytes, std::size_t alignment) {
    void* address = std::pmr::new_delete_resource()->allocate(bytes, alignment);
    blocks_.insert(address, bytes);
    return address;
}

void PinnedMemory::do_deallocate(void* address, std::size_t bytes, std::size_t alignment) {
    blocks_.erase(address);
    std::pmr::new_delete_resource()->deallocate(address, bytes, alignment);
}

void DeviceMemory::Unmap::operator()(std::byte* address) const {
    munmap(address, bytes);
}

std::byte* DeviceMemory::allocate(std::size_t bytes) {
    bytes = std::max<std::size_t>(bytes, 1);
    const std::scoped_lock lock{mutex_};
    if (bytes > room_) return nullptr;
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    std::memset(pages, junk, std::min(bytes, junk_bytes));

    auto* address = static_cast<std::byte*>(pages);
    blocks_.try_emplace(address, address, Unmap{bytes});
    ranges_.insert(address, bytes);
    room_ -= bytes;
    return address;
}

void DeviceMemory::deallocate(std::byte* address) noexcept {
    const std::scoped_lock lock{mutex_};
    const auto block = blocks_.extract(address);
    if (block.empty()) return;
    ranges_.erase(address);
    room_ += block.mapped().get_deleter().bytes;
}

} // namespace yoke::sim
