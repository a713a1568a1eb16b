#pragma once

#include "bindings.hpp"

#include <atomic>
#include <map>
#include <optional>
#include <shared_mutex>

namespace yoke::opencl {

/// Buffers by the range of addresses that stands for each. Any thread may use it.
class BufferMap {
public:
    struct Entry {
        cl::Buffer buffer;
        std::size_t bytes;
    };

    void insert(const std::byte* address, Entry entry);
    std::optional<Entry> extract(const std::byte* address);
    /// Nothing unless all of the range is in one buffer.
    [[nodiscard]] std::optional<Location> find(const void* address, std::size_t bytes) const;

private:
    mutable std::shared_mutex mutex_;
    std::map<std::uintptr_t, Entry> entries_;
};

/// A device's memory. OpenCL 1.2 has no device addresses, so each buffer gets a range of the process's that nothing
/// else can have, and that faults if the host touches it.
class DeviceBuffers {
public:
    DeviceBuffers(cl::Context context, const cl::Device& device);

    /// Returns null if there is no room.
    std::byte* allocate(std::size_t bytes);
    void deallocate(std::byte* address) noexcept;

    [[nodiscard]] bool contains(const void* address, std::size_t bytes) const {
        return buffers_.find(address, bytes).has_value();
    }
    /// Throws `UsageError` unless the address is in a buffer, or just past one.
    [[nodiscard]] Location locate(const void* address) const;
    /// Changes when a buffer is freed, after which its `cl_mem` may come to mean another.
    [[nodiscard]] std::uint64_t generation() const { return generation_; }

private:
    cl::Context context_;
    cl::CommandQueue queue_;
    BufferMap buffers_;
    std::atomic<std::uint64_t> generation_{0};
};

/// Mapped buffers in host memory, which is how OpenCL's drivers offer memory that they copy at full speed.
class PinnedBuffers final : public std::pmr::memory_resource {
public:
    /// It lists what it has given out in `mapped`.
    PinnedBuffers(cl::Context context, const cl::Device& device, std::shared_ptr<BufferMap> mapped);

private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* address, std::size_t bytes, std::size_t alignment) override;
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    cl::Context context_;
    cl::CommandQueue queue_;
    std::shared_ptr<BufferMap> mapped_;
};

cl::CommandQueue open_queue(const cl::Context& context, const cl::Device& device,
                            cl_command_queue_properties properties = 0);

} // namespace yoke::opencl
