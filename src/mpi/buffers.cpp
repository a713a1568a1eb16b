#include "buffers.hpp"

namespace yoke::mpi::detail {
namespace {

constexpr std::size_t block_alignment = 64;
constexpr std::size_t smallest_kept = 4096;
constexpr std::size_t most_spare_bytes = std::size_t{128} << 20;

} // namespace

void* Buffers::do_allocate(std::size_t bytes, std::size_t /*alignment*/) {
    void* address = nullptr;
    if (bytes >= smallest_kept) {
        const std::scoped_lock lock{mutex_};
        // Of the blocks of a size, the last to come back is the likeliest to be in a cache.
        if (auto [first, last] = spare_.equal_range(bytes); first != last) {
            address = spare_.extract(std::prev(last)).mapped();
            spare_bytes_ -= bytes;
        }
    }
    if (!address) address = source_->allocate(bytes, block_alignment);
    // Only the thread that polls allocates.
    if (const std::size_t used = used_ += bytes; used > peak_) peak_ = used;
    return address;
}

void Buffers::do_deallocate(void* address, std::size_t bytes, std::size_t /*alignment*/) {
    used_ -= bytes;
    if (bytes >= smallest_kept) {
        const std::scoped_lock lock{mutex_};
        if (spare_bytes_ + bytes <= most_spare_bytes) {
            spare_.emplace(bytes, address);
            spare_bytes_ += bytes;
            return;
        }
    }
    source_->deallocate(address, bytes, block_alignment);
}

void Buffers::trim() {
    const std::scoped_lock lock{mutex_};
    for (const auto& [bytes, address] : spare_) source_->deallocate(address, bytes, block_alignment);
    spare_.clear();
    spare_bytes_ = 0;
}

} // namespace yoke::mpi::detail
