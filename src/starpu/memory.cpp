// Main memory for the program, and the memory nodes.

#include "devices.hpp"
#include "session.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/mman.h>

#include <filesystem>
#include <mutex>
#include <unordered_map>

struct starpu_disk_ops {};

namespace yoke::starpu {
namespace {

constexpr std::size_t malloc_alignment = 64;

/// Remembers each block's size and source, as `starpu_free` is told neither and may come after the runtime's end.
class PinnedBlocks {
public:
    static PinnedBlocks& instance() {
        static auto& blocks = *new PinnedBlocks; // never destroyed, as the driver may be gone when the process exits
        return blocks;
    }

    void* allocate(std::size_t bytes) {
        auto source = runtime().pinned_allocator<std::byte>().resource();
        void* address = source->allocate(bytes, malloc_alignment);
        const std::scoped_lock lock{mutex_};
        blocks_.emplace(address, Block{std::move(source), bytes});
        return address;
    }

    /// Returns false if the block is not one of these.
    bool free(void* address) {
        std::unique_lock lock{mutex_};
        const auto node = blocks_.extract(address);
        lock.unlock();
        if (node) node.mapped().source->deallocate(address, node.mapped().bytes, malloc_alignment);
        return !node.empty();
    }

private:
    struct Block {
        std::shared_ptr<std::pmr::memory_resource> source;
        std::size_t bytes;
    };
    std::mutex mutex_;
    std::unordered_map<void*, Block> blocks_;
};

std::atomic<starpu_malloc_hook> hook_for_malloc{nullptr};
std::atomic<starpu_free_hook> hook_for_free{nullptr};

} // namespace
} // namespace yoke::starpu

using namespace yoke;
using namespace yoke::starpu;

starpu_disk_ops starpu_disk_unistd_ops;
starpu_disk_ops starpu_disk_unistd_o_direct_ops;
starpu_disk_ops starpu_disk_stdio_ops;

int starpu_malloc_flags(void** address, size_t size, int flags) {
    if (const auto hook = hook_for_malloc.load()) return hook(STARPU_MAIN_RAM, address, size, flags);
    *address = nullptr;
    if (size > PTRDIFF_MAX) return -ENOMEM;
    size = std::max<std::size_t>(size, 1);
    if ((flags & STARPU_MALLOC_PINNED) == 0 || !starpu_is_initialized() || session().nodes == 1) {
        return -posix_memalign(address, malloc_alignment, size);
    }
    return status_of([&] { *address = PinnedBlocks::instance().allocate(size); });
}

int starpu_free_flags(void* address, size_t size, int flags) {
    if (const auto hook = hook_for_free.load()) return hook(STARPU_MAIN_RAM, address, size, flags);
    return status_of([&] {
        if (!PinnedBlocks::instance().free(address)) std::free(address);
    });
}

int starpu_malloc(void** address, size_t size) {
    return starpu_malloc_flags(address, size, STARPU_MALLOC_PINNED);
}

int starpu_free_noflag(void* address, size_t size) {
    return starpu_free_flags(address, size, STARPU_MALLOC_PINNED);
}

int starpu_free(void* address) {
    return starpu_free_noflag(address, 0);
}

void starpu_malloc_set_hooks(starpu_malloc_hook malloc_hook, starpu_free_hook free_hook) {
    hook_for_malloc = malloc_hook;
    hook_for_free = free_hook;
}

int starpu_memory_pin(void* address, size_t size) {
    return starpu_cuda_worker_get_count() == 0 || cuda_pin(address, size) ? 0 : -1;
}

int starpu_memory_unpin(void* address, size_t /*size*/) {
    return starpu_cuda_worker_get_count() == 0 || cuda_unpin(address) ? 0 : -1;
}

size_t starpu_memory_get_used(unsigned node) {
    return or_abort([&] {
        const Statistics statistics = runtime().statistics();
        return node < statistics.allocated_bytes.size() ? statistics.allocated_bytes[node] : 0;
    });
}

unsigned starpu_memory_nodes_get_count() {
    return starpu_is_initialized() ? session().nodes + (session().disk ? 1 : 0) : 0;
}

starpu_node_kind starpu_node_get_kind(unsigned node) {
    if (node == STARPU_MAIN_RAM) return STARPU_CPU_RAM;
    if (node >= starpu_memory_nodes_get_count()) return STARPU_UNUSED;
    const Worker* worker = session().worker_on(node);
    if (!worker) return STARPU_DISK_RAM;
    return worker->type == STARPU_CUDA_WORKER     ? STARPU_CUDA_RAM
           : worker->type == STARPU_OPENCL_WORKER ? STARPU_OPENCL_RAM
                                                  : STARPU_CPU_RAM;
}

int starpu_memory_node_get_name(unsigned node, char* name, size_t size) {
    if (node >= starpu_memory_nodes_get_count()) return -EINVAL;
    const Worker* worker = session().worker_on(node);
    return std::snprintf(name, size, "%s",
                         node == STARPU_MAIN_RAM ? "main memory"
                         : worker                ? worker->info.name.c_str()
                                                 : "disk");
}

int starpu_disk_register(starpu_disk_ops* /*ops*/, void* path, starpu_ssize_t /*size*/) {
    const char* directory = path ? static_cast<const char*>(path) : "";
    std::error_code error;
    if (std::filesystem::create_directories(directory, error); error) return -error.value();
    if (access(directory, W_OK | X_OK) != 0) return -errno;
    return status_of([&] {
        Session& current = session();
        if (current.disk && *current.disk != directory) {
            throw UsageError{fmt::format("there can be one disk, and that is already '{}'", *current.disk)};
        }
        if (!current.disk) current.runtime->spill_to(directory);
        current.disk = directory;
        return static_cast<int>(current.nodes);
    });
}

void* starpu_disk_open(unsigned node, void* name, size_t size) {
    STARPU_ASSERT_MSG(starpu_node_get_kind(node) == STARPU_DISK_RAM, "node %u is not a disk", node);
    const std::string path =
        or_abort([&] { return fmt::format("{}/{}", *session().disk, static_cast<const char*>(name)); });
    const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) return nullptr;
    const bool is_whole = std::cmp_greater_equal(lseek(file, 0, SEEK_END), size);
    void* object = is_whole ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    return object != MAP_FAILED ? object : nullptr;
}

void starpu_disk_close(unsigned /*node*/, void* object, size_t size) {
    munmap(object, size);
}
