#include "memory.hpp"

#include <sys/mman.h>

#include <mutex>

namespace yoke::opencl {

cl::CommandQueue open_queue(const cl::Context& context, const cl::Device& device,
                            cl_command_queue_properties properties) {
    return create<cl::CommandQueue>("creating an OpenCL queue", context, device, properties);
}

void BufferMap::insert(const std::byte* address, Entry entry) {
    const std::scoped_lock lock{mutex_};
    entries_.emplace(reinterpret_cast<std::uintptr_t>(address), std::move(entry));
}

std::optional<BufferMap::Entry> BufferMap::extract(const std::byte* address) {
    const std::scoped_lock lock{mutex_};
    auto node = entries_.extract(reinterpret_cast<std::uintptr_t>(address));
    return node ? std::optional{std::move(node.mapped())} : std::nullopt;
}

std::optional<Location> BufferMap::find(const void* address, std::size_t bytes) const {
    const auto first = reinterpret_cast<std::uintptr_t>(address);
    const std::shared_lock lock{mutex_};
    const auto after = entries_.upper_bound(first);
    if (after == entries_.begin()) return std::nullopt;
    const auto& [start, entry] = *std::prev(after);
    const std::size_t offset = first - start;
    if (offset > entry.bytes || bytes > entry.bytes - offset) return std::nullopt;
    return Location{entry.buffer(), offset};
}

DeviceBuffers::DeviceBuffers(cl::Context context, const cl::Device& device)
    : context_{std::move(context)}, queue_{open_queue(context_, device)} {}

std::byte* DeviceBuffers::allocate(std::size_t bytes) {
    cl_int status = CL_SUCCESS;
    cl::Buffer buffer{context_, CL_MEM_READ_WRITE, bytes, nullptr, &status};
    // A driver may look for the memory only at its first use, when it is too late to evict anything.
    constexpr cl_uchar zero = 0;
    if (status != CL_SUCCESS || queue_.enqueueWriteBuffer(buffer, CL_TRUE, 0, 1, &zero) != CL_SUCCESS) return nullptr;
    // In OpenCL 1.2, a blocking write may return before it has reached the buffer.
    if (queue_.finish() != CL_SUCCESS) return nullptr;

    // One byte more, so that the end of a buffer is not the start of the next.
    void* range = mmap(nullptr, bytes + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED) return nullptr;
    buffers_.insert(static_cast<std::byte*>(range), {std::move(buffer), bytes});
    return static_cast<std::byte*>(range);
}

void DeviceBuffers::deallocate(std::byte* address) noexcept {
    ++generation_;
    if (const auto entry = buffers_.extract(address)) munmap(address, entry->bytes + 1);
}

Location DeviceBuffers::locate(const void* address) const {
    if (!address) return {};
    if (const auto location = buffers_.find(address, 0)) return *location;
    throw UsageError{"the address is not in this OpenCL device's memory"};
}

PinnedBuffers::PinnedBuffers(cl::Context context, const cl::Device& device, std::shared_ptr<BufferMap> mapped)
    : context_{std::move(context)}, queue_{open_queue(context_, device)}, mapped_{std::move(mapped)} {}

void* PinnedBuffers::do_allocate(std::size_t bytes, std::size_t alignment) {
    cl_int status = CL_SUCCESS;
    cl::Buffer buffer{context_, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &status};
    if (status == CL_SUCCESS) {
        void* address = queue_.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes);
        if (address && reinterpret_cast<std::uintptr_t>(address) % alignment == 0) {
            mapped_->insert(static_cast<std::byte*>(address), {std::move(buffer), bytes});
            return address;
        }
        if (address) queue_.enqueueUnmapMemObject(buffer, address);
    }
    // It may be larger than any buffer. OpenCL copies ordinary memory too, only more slowly.
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
}

void PinnedBuffers::do_deallocate(void* address, std::size_t bytes, std::size_t alignment) {
    const auto entry = mapped_->extract(static_cast<std::byte*>(address));
    if (!entry) return std::pmr::new_delete_resource()->deallocate(address, bytes, alignment);
    queue_.enqueueUnmapMemObject(entry->buffer, address);
    queue_.finish();
}

} // namespace yoke::opencl
