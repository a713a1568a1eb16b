#include "device.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <iterator>
#include <limits>
#include <new>

namespace yoke::cuda {
namespace {

struct CannotPin final : std::bad_alloc {
    [[nodiscard]] const char* what() const noexcept override { return "no more host memory can be pinned"; }
};

/// Page-aligned host memory that every GPU can copy, and write from a kernel at the same address.
class PageLocked final : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
        void* address = nullptr;
        if (succeeded(cudaHostAlloc(&address, bytes, cudaHostAllocPortable | cudaHostAllocMapped))) return address;
        throw CannotPin{};
    }
    void do_deallocate(void* address, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
        succeeded(cudaFreeHost(address));
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

std::vector<std::unique_ptr<CudaDevice>> start_devices(const Config& config, int visible, std::size_t limit) {
    std::vector<int> ordinals = config.cuda_ordinals;
    if (ordinals.empty()) {
        for (int ordinal = 0; ordinal < visible; ++ordinal) ordinals.push_back(ordinal);
    }
    const auto pinned = make_pool(std::make_unique<PageLocked>());
    std::vector<std::unique_ptr<CudaDevice>> devices;
    const Share share = config.device_share;
    for (const int ordinal : std::span{ordinals}.subspan(share.first(ordinals.size()), share.size(ordinals.size()))) {
        if (devices.size() == limit) break;
        if (ordinal < 0 || ordinal >= visible) {
            throw ConfigError{fmt::format("there is no GPU {}: {} are visible", ordinal, visible)};
        }
        try {
            devices.push_back(
                std::make_unique<CudaDevice>(Gpu{ordinal, visible == 1}, pinned, share.sharers(ordinals.size())));
        } catch (const DeviceError& error) {
            // It may be full, or held by another process; the other workers can still do the job.
            fmt::print(stderr, "yoke: leaving out GPU {}: {}\n", ordinal, error.what());
        }
    }
    return devices;
}

class CudaBackend final : public Backend {
public:
    std::vector<std::unique_ptr<Processor>> open(const Config& config,
                                                 std::span<const WorkerInfo> /*devices*/) override {
        const std::size_t limit = config.cuda_devices.value_or(std::numeric_limits<std::size_t>::max());
        int visible = 0;
        if (limit == 0 || !succeeded(cudaGetDeviceCount(&visible)) || visible == 0) return {};

        auto devices = start_devices(config, visible, limit);
        for (const auto& device : devices) {
            for (const auto& source : devices) {
                if (source != device) device->connect(*source);
            }
        }
        return {std::make_move_iterator(devices.begin()), std::make_move_iterator(devices.end())};
    }
};

} // namespace

std::shared_ptr<Backend> backend() {
    static const auto instance = std::make_shared<CudaBackend>();
    return instance;
}

bool detail::register_once() {
    static std::once_flag once;
    std::call_once(once, [] { register_backend(backend()); });
    return true;
}

} // namespace yoke::cuda
