#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <new>

namespace yoke {

/// A standard allocator of pooled page-locked memory, or of ordinary memory on a machine with no device.
/// It comes from `Runtime::pinned_allocator`, and may outlive the runtime.
template <class T>
class PinnedAllocator {
public:
    using value_type = T; // NOLINT(readability-identifier-naming)

    explicit PinnedAllocator(std::shared_ptr<std::pmr::memory_resource> resource) : resource_{std::move(resource)} {}
    // No move: a container that was moved from must still be able to allocate.
    PinnedAllocator(const PinnedAllocator&) = default;
    PinnedAllocator& operator=(const PinnedAllocator&) = default;
    template <class U>
    PinnedAllocator(const PinnedAllocator<U>& other) : resource_{other.resource()} {}

    [[nodiscard]] T* allocate(std::size_t count) { return typed().allocate(count); }
    void deallocate(T* address, std::size_t count) { typed().deallocate(address, count); }

    [[nodiscard]] const std::shared_ptr<std::pmr::memory_resource>& resource() const { return resource_; }
    friend bool operator==(const PinnedAllocator&, const PinnedAllocator&) = default;

private:
    [[nodiscard]] std::pmr::polymorphic_allocator<T> typed() const { return resource_.get(); }

    std::shared_ptr<std::pmr::memory_resource> resource_;
};

} // namespace yoke
