#include "task_pool.hpp"

namespace yoke::starpu {
namespace {

constexpr std::size_t batch_size = 128;
using Batch = std::array<TaskBlock*, batch_size>;

/// Full batches. Beyond a few windows' worth, blocks are freed.
struct Depot {
    static constexpr std::size_t capacity = 512;

    std::mutex mutex;
    std::size_t size = 0;
    std::array<Batch, capacity> batches{};
};
constinit Depot depot;

/// Trivial, so that it can be used while the thread's destructors run.
struct Stock {
    std::size_t size;
    std::size_t capacity; ///< 0 until `Janitor` exists, and again once it is gone.
    bool is_closed;
    TaskBlock** blocks;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Stock stock{};

/// Empties the stock when its thread ends.
struct Janitor {
    Janitor() { stock = {0, blocks.size(), false, blocks.data()}; }
    Janitor(const Janitor&) = delete;
    Janitor& operator=(const Janitor&) = delete;
    ~Janitor() {
        for (TaskBlock* block : std::span{blocks}.first(stock.size)) std::free(block);
        stock = {0, 0, true, nullptr};
    }

    std::vector<TaskBlock*> blocks{2 * batch_size};
};

bool open_stock() {
    if (!stock.is_closed) {
        thread_local const Janitor janitor;
    }
    return !stock.is_closed;
}

bool refill() {
    if (!open_stock()) return false;
    const std::scoped_lock lock{depot.mutex};
    if (depot.size == 0) return false;
    std::ranges::copy(depot.batches[--depot.size], stock.blocks);
    stock.size = batch_size;
    return true;
}

bool make_room() {
    if (stock.capacity == 0) return open_stock();
    const std::scoped_lock lock{depot.mutex};
    if (depot.size == Depot::capacity) return false;
    stock.size -= batch_size;
    std::copy_n(stock.blocks + stock.size, batch_size, depot.batches[depot.size++].begin());
    return true;
}

/// Another core used the block last, and taking its lines early keeps the misses off the submitter's path.
void prefetch_block(const TaskBlock* block) {
    for (std::size_t offset = 0; offset <= offsetof(TaskBlock, values); offset += alignof(TaskBlock)) {
        const std::byte* line = reinterpret_cast<const std::byte*>(block) + offset;
#ifdef __x86_64__
        asm volatile("prefetchw %0" : : "m"(*line)); // the built-in only reads unless the compiler is told of this one
#else
        __builtin_prefetch(line, 1);
#endif
    }
}

} // namespace

TaskBlock& TaskPool::take() {
    if (stock.size == 0 && !refill()) {
        void* memory = std::aligned_alloc(alignof(TaskBlock), sizeof(TaskBlock));
        if (!memory) throw std::bad_alloc{};
        return *::new (memory) TaskBlock;
    }
    constexpr std::size_t distance = 2;
    if (stock.size > distance) prefetch_block(stock.blocks[stock.size - 1 - distance]);
    return *stock.blocks[--stock.size];
}

void TaskPool::give(TaskBlock& block) noexcept {
    if (stock.size == stock.capacity && !make_room()) return std::free(&block);
    stock.blocks[stock.size++] = &block;
}

} // namespace yoke::starpu
