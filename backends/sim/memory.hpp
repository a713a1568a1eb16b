#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>

namespace yoke::sim {

/// Disjoint address ranges. Thread-safe.
class Ranges {
public:
    void insert(const void* address, std::size_t bytes);
    void erase(const void* address);
    /// Whether one range holds all of the bytes.
    [[nodiscard]] bool contain(const void* address, std::size_t bytes) const;

private:
    mutable std::mutex mutex_;
    std::map<std::uintptr_t, std::size_t> sizes_;
};

/// Ordinary memory that remembers what it handed out, to play the part of pinned memory.
class PinnedMemory final : public std::pmr::memory_resource {
public:
    /// One for the process, as memory that one runtime pinned is pinned for the next too.
    static std::shared_ptr<PinnedMemory> shared();

    [[nodiscard]] bool contains(const void* address, std::size_t bytes) const {
        return blocks_.contain(address, bytes);
    }

private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* address, std::size_t bytes, std::size_t alignment) override;
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    Ranges blocks_;
};

/// One device's memory. Thread-safe.
class DeviceMemory {
public:
    explicit DeviceMemory(std::size_t capacity) : room_{capacity} {}

    /// Returns null if there is no room. The block starts with junk, so that a missing copy changes a result.
    std::byte* allocate(std::size_t bytes);
    void deallocate(std::byte* address) noexcept;
    [[nodiscard]] bool contains(const void* address, std::size_t bytes) const {
        return ranges_.contain(address, bytes);
    }

private:
    struct Unmap {
        std::size_t bytes;
        void operator()(std::byte* address) const;
    };

    std::mutex mutex_;
    std::size_t room_;
    std::map<std::byte*, std::unique_ptr<std::byte, Unmap>> blocks_;
    Ranges ranges_;
};

} // namespace yoke::sim
