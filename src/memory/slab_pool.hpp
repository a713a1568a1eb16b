#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>

namespace yoke::detail {

/// Divides large slabs, which are slow to obtain, into blocks. It keeps its books outside the memory that it
/// manages, so that may be a device's. Its caller serializes access.
class SlabPool {
public:
    static constexpr std::size_t alignment = 256;

    struct Source {
        std::function<std::byte*(std::size_t bytes)> allocate; ///< Returns null if there is no room.
        std::function<void(std::byte* address, std::size_t bytes)> deallocate;
        std::size_t largest = SIZE_MAX; ///< The size of the largest slab that it can give.
        bool is_divisible = true;       ///< If not, each block is a slab.
    };

    /// Slabs start at `first_slab` bytes and grow with the pool, whose total stays within `capacity`.
    SlabPool(Source source, std::size_t capacity, std::size_t first_slab);
    SlabPool(const SlabPool&) = delete;
    SlabPool& operator=(const SlabPool&) = delete;
    ~SlabPool();

    /// `bytes` is a multiple of the alignment. Returns null if there is no room.
    std::byte* allocate(std::size_t bytes);
    void deallocate(std::byte* address, std::size_t bytes);
    /// Exchanges the slabs of an unused pool for ones that hold blocks of these sizes. Returns whether it could.
    bool regroup(std::span<const std::size_t> blocks);
    void release_unused_slabs();

    [[nodiscard]] std::size_t used() const { return used_; }
    [[nodiscard]] std::size_t spare() const { return reserved_ - used_; }
    [[nodiscard]] std::size_t capacity() const { return capacity_; }

private:
    using Ranges = std::map<std::byte*, std::size_t>;

    bool grow(std::size_t bytes);
    bool add_slab(std::size_t bytes);

    void add_free(std::byte* address, std::size_t bytes);
    void remove_free(Ranges::iterator range);

    Source source_;
    std::size_t capacity_;
    std::size_t first_slab_;
    std::size_t reserved_ = 0;
    std::size_t used_ = 0;
    Ranges slabs_;
    Ranges free_;
    std::set<std::pair<std::size_t, std::byte*>> free_by_size_;
};

} // namespace yoke::detail
