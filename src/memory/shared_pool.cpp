#include "memory/slab_pool.hpp"
#include "support/align.hpp"

#include <yoke/backend.hpp>

#include <limits>
#include <mutex>

namespace yoke {
namespace {

using detail::SlabPool;

class SharedPool final : public std::pmr::memory_resource {
public:
    explicit SharedPool(std::unique_ptr<std::pmr::memory_resource> source) : source_{std::move(source)} {}

private:
    static constexpr std::size_t largest_small_block = std::size_t{64} << 10;
    static constexpr std::size_t max_spare = std::size_t{1} << 30;

    struct Arena {
        Arena(std::pmr::memory_resource& source, std::size_t first_slab)
            : pool{{[&source](std::size_t bytes) {
                        return static_cast<std::byte*>(source.allocate(bytes, SlabPool::alignment));
                    },
                    [&source](std::byte* slab, std::size_t bytes) {
                        source.deallocate(slab, bytes, SlabPool::alignment);
                    }},
                   std::numeric_limits<std::size_t>::max() / 2,
                   first_slab} {}

        std::mutex mutex;
        SlabPool pool;
    };

    static std::size_t rounded(std::size_t bytes) {
        return detail::align_up(std::max<std::size_t>(bytes, 1), SlabPool::alignment);
    }
    /// A large slab can take seconds to get, and a task that needs a few bytes must not wait for that.
    Arena& arena_for(std::size_t bytes) { return bytes <= largest_small_block ? small_ : large_; }

    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
        Arena& arena = arena_for(bytes);
        const std::scoped_lock lock{arena.mutex};
        const bool possible = alignment <= SlabPool::alignment && bytes <= arena.pool.capacity();
        if (std::byte* block = possible ? arena.pool.allocate(rounded(bytes)) : nullptr) return block;
        throw std::bad_alloc{};
    }

    void do_deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) override {
        Arena& arena = arena_for(bytes);
        const std::scoped_lock lock{arena.mutex};
        arena.pool.deallocate(static_cast<std::byte*>(block), rounded(bytes));
        if (arena.pool.spare() > max_spare) arena.pool.release_unused_slabs();
    }

    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    std::unique_ptr<std::pmr::memory_resource> source_;
    Arena small_{*source_, std::size_t{1} << 20};
    Arena large_{*source_, std::size_t{16} << 20};
};

} // namespace

std::shared_ptr<std::pmr::memory_resource> make_pool(std::unique_ptr<std::pmr::memory_resource> source) {
    return std::make_shared<SharedPool>(std::move(source));
}

} // namespace yoke
