// Dividing slabs into blocks.

#include "memory/slab_pool.hpp"

#include <yoke/backend.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <thread>

namespace yoke::detail {
namespace {

constexpr std::size_t unit = SlabPool::alignment;

/// Hands out slabs that lie end to end, which tempts a pool to merge them.
struct Slabs : testing::Test {
    SlabPool::Source source() {
        return {[this](std::size_t bytes) -> std::byte* {
                    if (bytes > largest || bytes > arena.size() - next) return nullptr;
                    return live.emplace(&arena[std::exchange(next, next + bytes)], bytes).first->first;
                },
                [this](std::byte* slab, std::size_t bytes) {
                    EXPECT_EQ(live.at(slab), bytes);
                    live.erase(slab);
                }};
    }
    void TearDown() override { EXPECT_TRUE(live.empty()); }

    std::vector<std::byte> arena = std::vector<std::byte>(4096 * unit);
    std::size_t next = 0;
    std::size_t largest = arena.size();
    std::map<std::byte*, std::size_t> live;
};

TEST_F(Slabs, FreedNeighboursMerge) {
    SlabPool pool{source(), 4 * unit, 4 * unit};
    std::array<std::byte*, 4> blocks{};
    for (std::byte*& block : blocks) block = pool.allocate(unit);
    EXPECT_EQ(pool.allocate(unit), nullptr);
    pool.deallocate(blocks[0], unit);
    pool.deallocate(blocks[2], unit);
    EXPECT_EQ(pool.allocate(2 * unit), nullptr);
    pool.deallocate(blocks[1], unit);
    EXPECT_EQ(pool.allocate(3 * unit), blocks[0]);
}

TEST_F(Slabs, UnusedOnesAreTradedForALargerOne) {
    SlabPool pool{source(), 2 * unit, unit};
    for (std::byte* block : {pool.allocate(unit), pool.allocate(unit)}) pool.deallocate(block, unit);
    EXPECT_EQ(live.size(), 2U);
    std::byte* block = pool.allocate(2 * unit);
    EXPECT_TRUE(live == (decltype(live){{block, 2 * unit}}));
}

TEST_F(Slabs, ASourceThatIsShortIsAskedForJustTheBlock) {
    largest = 2 * unit;
    SlabPool pool{source(), 64 * unit, 16 * unit};
    EXPECT_NE(pool.allocate(2 * unit), nullptr);
    EXPECT_EQ(pool.allocate(3 * unit), nullptr);
    EXPECT_EQ(pool.used(), 2 * unit);
}

TEST_F(Slabs, NoneIsLargerThanTheSourceAllows) {
    SlabPool::Source limited = source();
    limited.largest = 5 * unit;
    SlabPool pool{limited, 64 * unit, 16 * unit};
    EXPECT_EQ(pool.allocate(6 * unit), nullptr);
    std::byte* block = pool.allocate(2 * unit);
    EXPECT_TRUE(live == (decltype(live){{block, 4 * unit}}));
}

TEST_F(Slabs, RegroupingFitsBlocksThatNoOneSlabHolds) {
    SlabPool::Source limited = source();
    limited.largest = 3 * unit;
    SlabPool pool{limited, 6 * unit, 6 * unit};
    const std::array blocks{2 * unit, 2 * unit, 2 * unit};
    ASSERT_TRUE(pool.regroup(blocks));
    for (const std::size_t bytes : blocks) EXPECT_NE(pool.allocate(bytes), nullptr);
}

TEST_F(Slabs, ThatCannotBeDividedAreKeptForTheirSize) {
    SlabPool::Source whole = source();
    whole.is_divisible = false;
    SlabPool pool{whole, 64 * unit, 4 * unit};
    std::byte* const three = pool.allocate(3 * unit);
    pool.deallocate(three, 3 * unit);
    std::byte* const two = pool.allocate(2 * unit);
    EXPECT_TRUE(live == (decltype(live){{three, 3 * unit}, {two, 2 * unit}}));
    EXPECT_EQ(pool.allocate(3 * unit), three);

    pool.deallocate(three, 3 * unit);
    pool.deallocate(two, 2 * unit);
    std::byte* const one = pool.allocate(unit);
    EXPECT_TRUE(live == (decltype(live){{one, unit}})) << "more than one usual slab was spare";
}

TEST_F(Slabs, RandomBlocksAreDisjointAndEachWithinOneSlab) {
    SlabPool pool{source(), 100 * unit, 8 * unit};
    std::minstd_rand random;
    std::map<std::byte*, std::size_t> blocks;
    for (int step = 0; step < 5000; ++step) {
        const std::size_t size = (1 + random() % 9) * unit;
        if (!blocks.empty() && random() % 2 == 0) {
            const auto victim = std::next(blocks.begin(), static_cast<std::ptrdiff_t>(random() % blocks.size()));
            pool.deallocate(victim->first, victim->second);
            blocks.erase(victim);
        } else if (std::byte* block = pool.allocate(size)) {
            ASSERT_TRUE(blocks.emplace(block, size).second);
            const auto slab = std::prev(live.upper_bound(block));
            ASSERT_TRUE(block + size <= slab->first + slab->second);
        }
        std::size_t used = 0;
        const std::byte* end = arena.data();
        for (const auto& [block, bytes] : blocks) {
            ASSERT_TRUE(std::exchange(end, block + bytes) <= block);
            used += bytes;
        }
        ASSERT_EQ(pool.used(), used);
        ASSERT_LE(used + pool.spare(), pool.capacity());
    }
}

class CountingSource final : public std::pmr::memory_resource {
public:
    explicit CountingSource(std::atomic<int>& slabs) : slabs_{&slabs} {}

private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
        ++*slabs_;
        return std::pmr::new_delete_resource()->allocate(bytes, alignment);
    }
    void do_deallocate(void* slab, std::size_t bytes, std::size_t alignment) override {
        --*slabs_;
        std::pmr::new_delete_resource()->deallocate(slab, bytes, alignment);
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    std::atomic<int>* slabs_;
};

TEST(SharedPool, ServesThreadsFromOneSlab) {
    std::atomic<int> slabs = 0;
    auto pool = make_pool(std::make_unique<CountingSource>(slabs));
    const auto churn = [&](int mark) {
        for (std::size_t size = 1; size < 1000; ++size) {
            const std::pmr::vector<int> block(size, mark, pool.get());
            EXPECT_EQ(std::ranges::count(block, mark), std::ssize(block));
        }
    };
    std::thread other{churn, 1};
    churn(2);
    other.join();
    EXPECT_EQ(slabs, 1);
    pool.reset();
    EXPECT_EQ(slabs, 0);
}

TEST(SharedPool, RefusesWhatItCannotGive) {
    std::atomic<int> slabs = 0;
    const auto pool = make_pool(std::make_unique<CountingSource>(slabs));
    EXPECT_THROW(static_cast<void>(pool->allocate(1, 2 * unit)), std::bad_alloc);
    EXPECT_THROW(static_cast<void>(pool->allocate(SIZE_MAX / 2)), std::bad_alloc);
    EXPECT_EQ(slabs, 0);
}

} // namespace
} // namespace yoke::detail
