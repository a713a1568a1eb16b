#include "memory/pager.hpp"

#include "support/align.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <limits>
#include <system_error>

namespace yoke::detail {
namespace {

std::size_t block_size_for(std::size_t limit) {
    constexpr std::size_t blocks_wanted = 256;
    constexpr std::size_t largest = std::size_t{256} << 10;
    return std::clamp(std::bit_floor(limit / blocks_wanted), static_cast<std::size_t>(getpagesize()), largest);
}

constexpr std::size_t first_extent = std::size_t{1} << 20;

} // namespace

Pager::File::File(const std::string& directory) {
    std::string path = directory + "/yoke-spill-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0) {
        throw ConfigError{fmt::format("YOKE_SPILL_DIR: cannot make a file in '{}': {}", directory,
                                      std::generic_category().message(errno))};
    }
    unlink(path.c_str()); // so that it is gone however the process ends
}

Pager::File::~File() {
    close(descriptor_);
}

Pager::Pin::~Pin() {
    if (pager_) pager_->release(*this);
}

Pager::Pager(std::size_t limit, std::string directory)
    : directory_{std::move(directory)}, file_{directory_}, block_size_{block_size_for(limit)},
      max_blocks_{limit / block_size_},
      pool_{{[this](std::size_t bytes) { return map_extent(bytes); },
             [this](std::byte* address, std::size_t /*bytes*/) { unmap_extent(address); }},
            std::numeric_limits<std::size_t>::max(),
            first_extent} {}

void Pager::move_to(const std::string& directory) {
    const std::scoped_lock lock{mutex_};
    if (file_size_ > 0) throw UsageError{fmt::format("data has already been given room in '{}'", directory_)};
    File{directory}.swap(file_);
    directory_ = directory;
}

std::byte* Pager::allocate(std::size_t bytes) {
    const std::scoped_lock lock{mutex_};
    if (std::byte* address = pool_.allocate(align_up(bytes, SlabPool::alignment))) return address;
    throw CapacityError{fmt::format("no room to spill {} bytes in '{}': {}", bytes, directory_,
                                    std::generic_category().message(last_error_))};
}

void Pager::deallocate(std::byte* address, std::size_t bytes) {
    const std::scoped_lock lock{mutex_};
    pool_.deallocate(address, align_up(bytes, SlabPool::alignment));
}

std::byte* Pager::map_extent(std::size_t bytes) {
    bytes = align_up(bytes, static_cast<std::size_t>(getpagesize()));
    const auto offset = static_cast<off_t>(file_size_);
    // With the space reserved now, a full disk is an error here and never a lost page later.
    while ((last_error_ = posix_fallocate(file_.descriptor(), offset, static_cast<off_t>(bytes))) == EINTR) {
    }
    void* address = MAP_FAILED;
    if (last_error_ == 0) {
        address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.descriptor(), offset);
        last_error_ = errno;
    }
    if (address == MAP_FAILED) {
        std::ignore = ftruncate(file_.descriptor(), offset); // gives back what a partial reservation took
        return nullptr;
    }
    extents_.emplace(reinterpret_cast<std::uintptr_t>(address), Extent{bytes, file_size_});
    file_size_ += bytes;
    return static_cast<std::byte*>(address);
}

void Pager::unmap_extent(std::byte* address) {
    const Extent extent = extents_.extract(reinterpret_cast<std::uintptr_t>(address)).mapped();
    munmap(address, extent.bytes);
    fallocate(file_.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(extent.file_offset),
              static_cast<off_t>(extent.bytes));
}

void Pager::add(Pin& pin, const Rows& rows) const {
    for (std::size_t row = 0; row < rows.height; ++row) {
        const auto first = reinterpret_cast<std::uintptr_t>(rows.address) + row * rows.pitch;
        for (auto block = first & ~(block_size_ - 1); block < first + rows.width; block += block_size_) {
            if (pin.blocks_.empty() || pin.blocks_.back() != block) pin.blocks_.push_back(block);
        }
    }
}

void Pager::add(Pin& pin, const Binding& data) const {
    for (std::size_t index = 0; index < data.layout->part_count(); ++index) {
        const Region region = Region::of(data, index);
        for_each_rows(region, 0, region.part.bytes(), [&](const Rows& rows) { add(pin, rows); });
    }
}

void Pager::hold(Pin& pin, bool patient) {
    if (pin.blocks_.empty()) return;
    std::unique_lock lock{mutex_};
    const auto has_room = [&] {
        const std::size_t pinned = resident_.size() - unpinned_.size();
        const auto more = std::ranges::count_if(pin.blocks_, [this](std::uintptr_t block) {
            const auto found = resident_.find(block);
            return found == resident_.end() || found->second.pins == 0;
        });
        return pinned == 0 || pinned + static_cast<std::size_t>(more) <= max_blocks_;
    };
    // The holder of another pin may be waiting for this task, so the limit gives way in the end.
    if (patient) released_.wait_for(lock, std::chrono::seconds{1}, has_room);

    pin.pager_ = this;
    for (const std::uintptr_t address : pin.blocks_) {
        const auto [entry, is_new] = resident_.try_emplace(address);
        if (entry->second.pins++ == 0 && !is_new) unpinned_.erase(entry->second.place);
    }
    trim();
}

void Pager::release(const Pin& pin) {
    const std::scoped_lock lock{mutex_};
    for (const std::uintptr_t address : pin.blocks_) {
        Block& block = resident_.at(address);
        if (--block.pins == 0) block.place = unpinned_.insert(unpinned_.end(), address);
    }
    trim();
    released_.notify_all();
}

void Pager::trim() {
    for (; resident_.size() > max_blocks_ && !unpinned_.empty(); unpinned_.pop_front()) {
        resident_.erase(unpinned_.front());
        push_out(unpinned_.front());
    }
}

/// A block is aligned in the address space, so it may hold the ends of several extents, and memory that is not ours.
void Pager::push_out(std::uintptr_t block) {
    for (auto entry = extents_.lower_bound(block + block_size_); entry != extents_.begin();) {
        const auto& [start, extent] = *--entry;
        const std::uintptr_t first = std::max(block, start);
        const std::uintptr_t last = std::min(block + block_size_, start + extent.bytes);
        if (first >= last) return;
        // On a shared mapping neither call discards anything: changed pages stay cached until they are on disk.
        madvise(reinterpret_cast<void*>(first), last - first, MADV_DONTNEED);
        posix_fadvise(file_.descriptor(), static_cast<off_t>(extent.file_offset + (first - start)),
                      static_cast<off_t>(last - first), POSIX_FADV_DONTNEED);
        spilled_ += last - first;
    }
}

std::size_t Pager::resident_bytes() const {
    const std::scoped_lock lock{mutex_};
    return std::min(resident_.size() * block_size_, pool_.used());
}

std::uint64_t Pager::spilled_bytes() const {
    const std::scoped_lock lock{mutex_};
    return spilled_;
}

} // namespace yoke::detail
