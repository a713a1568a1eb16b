#pragma once

#include "memory/geometry.hpp"
#include "memory/slab_pool.hpp"

#include <condition_variable>
#include <list>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace yoke::detail {

/// Host memory of which only a limited part is kept in RAM.
///
/// It maps a nameless file, whose space is reserved when data is allocated, and pushes the least recently used
/// blocks out. Addresses never change and are always valid, so no result depends on what is resident.
class Pager {
public:
    /// Keeps the blocks of some regions resident.
    class Pin {
    public:
        Pin() = default;
        Pin(const Pin&) = delete;
        Pin& operator=(const Pin&) = delete;
        ~Pin();

    private:
        friend Pager;
        Pager* pager_ = nullptr;
        std::vector<std::uintptr_t> blocks_;
    };

    /// Throws `ConfigError` if no file can be made in `directory`.
    Pager(std::size_t limit, std::string directory);

    /// Makes the file in another directory. Throws `UsageError` if this one is in use.
    void move_to(const std::string& directory);

    /// Throws `CapacityError` if the disk is full.
    std::byte* allocate(std::size_t bytes);
    void deallocate(std::byte* address, std::size_t bytes);

    /// Adds the blocks of `rows` to an unused pin, to be counted by `hold`.
    void add(Pin& pin, const Rows& rows) const;
    void add(Pin& pin, const Binding& data) const;
    /// Makes room for the pin's blocks. If `patient`, it first waits a while for other pins to end.
    void hold(Pin& pin, bool patient);

    [[nodiscard]] std::size_t resident_bytes() const;
    [[nodiscard]] std::uint64_t spilled_bytes() const;

private:
    class File {
    public:
        explicit File(const std::string& directory);
        File(const File&) = delete;
        File& operator=(const File&) = delete;
        ~File();
        [[nodiscard]] int descriptor() const { return descriptor_; }
        void swap(File& other) noexcept { std::swap(descriptor_, other.descriptor_); }

    private:
        int descriptor_;
    };
    struct Extent {
        std::size_t bytes;
        std::size_t file_offset;
    };
    struct Block {
        std::size_t pins = 0;
        std::list<std::uintptr_t>::iterator place; ///< In `unpinned_`, if it has no pins.
    };

    std::byte* map_extent(std::size_t bytes);
    void unmap_extent(std::byte* address);
    void release(const Pin& pin);
    void trim();
    void push_out(std::uintptr_t block);

    std::string directory_;
    File file_;
    std::size_t block_size_;
    std::size_t max_blocks_;

    mutable std::mutex mutex_;
    std::condition_variable released_;
    std::size_t file_size_ = 0;
    int last_error_ = 0;
    std::uint64_t spilled_ = 0;
    std::map<std::uintptr_t, Extent> extents_;
    std::unordered_map<std::uintptr_t, Block> resident_;
    std::list<std::uintptr_t> unpinned_; ///< The least recently used first.
    SlabPool pool_;
};

} // namespace yoke::detail
