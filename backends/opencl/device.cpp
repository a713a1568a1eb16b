#include "device.hpp"

#include "describe.hpp"
#include "queue.hpp"

#include <fmt/format.h>

namespace yoke::opencl {

OpenclDevice::OpenclDevice(const Candidate& candidate, std::size_t number, const Config& config)
    : info_{describe_device(candidate.device)}, resources_{candidate.device, config.cache_path()},
      // Staging would only be a second memcpy, but it is what keeps copies within a limit on host memory.
      copies_any_memory_{resources_.is_cpu && !config.host_memory},
      pinned_{make_pool(
          std::make_unique<PinnedBuffers>(resources_.compiler.context(), candidate.device, pinned_buffers_))} {
    info_.name = fmt::format("opencl {}", number);
    info_.memory /= candidate.sharers;
}

std::unique_ptr<Queue> OpenclDevice::make_queue(QueueUse use) {
    return std::make_unique<OpenclQueue>(resources_, use);
}

std::unique_ptr<Event> OpenclDevice::make_event(bool timed) {
    return std::make_unique<OpenclEvent>(timed);
}

std::shared_ptr<std::pmr::memory_resource> OpenclDevice::pinned_memory() {
    if (!copies_any_memory_) return pinned_;
    return {std::shared_ptr<void>{}, std::pmr::new_delete_resource()};
}

Residence OpenclDevice::locate(const std::byte* address, std::size_t bytes) const {
    if (resources_.buffers.contains(address, bytes)) return Residence::local;
    return copies_any_memory_ || pinned_buffers_->find(address, bytes) ? Residence::pinned : Residence::unknown;
}

} // namespace yoke::opencl
