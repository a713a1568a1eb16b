// The CUDA backend's pool of pinned memory, over ordinary memory.

#include "cuda/slab_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

namespace yoke::cuda {
namespace {

constexpr std::size_t slab = 1 << 16;

class Counted final : public std::pmr::memory_resource {
public:
    explicit Counted(std::size_t& held) : held_{&held} {}

private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
        *held_ += bytes;
        return std::pmr::new_delete_resource()->allocate(bytes, alignment);
    }
    void do_deallocate(void* address, std::size_t bytes, std::size_t alignment) override {
        *held_ -= bytes;
        std::pmr::new_delete_resource()->deallocate(address, bytes, alignment);
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    std::size_t* held_;
};

TEST(SlabPool, JoinsFreedNeighboursAndReusesThem) {
    std::size_t held = 0;
    SlabPool pool{std::make_unique<Counted>(held), {slab, slab}};
    std::vector<void*> blocks(4);
    for (void*& block : blocks) block = pool.allocate(slab / 4);
    for (const std::size_t index : {0U, 2U, 3U, 1U}) pool.deallocate(blocks[index], slab / 4);
    EXPECT_EQ(pool.allocate(slab), blocks[0]);
    EXPECT_EQ(held, slab);
}

TEST(SlabPool, KeepsBlocksApartAndRetainsLittle) {
    std::size_t held = 0;
    SlabPool pool{std::make_unique<Counted>(held), {slab, 3 * slab}};
    std::mt19937 random{1};
    std::vector<std::span<std::uint8_t>> blocks;
    const auto release = [&](std::size_t index) {
        std::swap(blocks[index], blocks.back());
        const auto block = blocks.back();
        EXPECT_EQ(std::ranges::count(block, block.front()), std::ssize(block));
        pool.deallocate(block.data(), block.size());
        blocks.pop_back();
    };

    for (int step = 0; step < 3000; ++step) {
        const std::size_t bytes = 1 + random() % (step % 50 == 0 ? 2 * slab : 4000);
        const std::size_t alignment = std::size_t{1} << (random() % 13);
        blocks.emplace_back(static_cast<std::uint8_t*>(pool.allocate(bytes, alignment)), bytes);
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(blocks.back().data()) % alignment, 0);
        std::ranges::fill(blocks.back(), static_cast<std::uint8_t>(step));
        if (random() % 3 > 0) release(random() % blocks.size());
    }
    while (!blocks.empty()) release(0);
    EXPECT_LE(held, 3 * slab);
}

} // namespace
} // namespace yoke::cuda
