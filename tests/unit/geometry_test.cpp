// Arithmetic on random strided regions, against a list of their bytes.

#include "data/region_index.hpp"

#include <gtest/gtest.h>

#include <list>
#include <random>

namespace yoke::detail {
namespace {

using Addresses = std::vector<std::byte*>;

struct OnePart {
    Part part;
    [[nodiscard]] std::array<Part, 1> parts() const { return {part}; }
};

/// In rising order.
Addresses bytes_of(const Region& region) {
    Addresses all;
    for (std::size_t offset = 0; offset < region.part.run(); ++offset) all.push_back(region.address + offset);
    for (const Part::Axis axis : region.part.axes()) {
        const Addresses inner = all;
        for (std::size_t step = 1; step < axis.count; ++step) {
            for (std::byte* address : inner) all.push_back(address + step * axis.stride);
        }
    }
    return all;
}

bool share_a_byte(const Addresses& a, const Addresses& b) {
    return std::ranges::any_of(a, [&](std::byte* address) { return std::ranges::binary_search(b, address); });
}

struct Geometry : testing::Test {
    std::size_t below(std::size_t limit) { return random() % limit; }

    /// Up to three axes, small enough that equal strides are common.
    Region any_region(std::size_t starts) {
        Part part{below(5), 1};
        for (std::size_t axes = below(4); axes > 0; --axes)
            part = part.repeated(1 + below(3), part.extent() + below(5));
        return {&memory[below(starts)], part};
    }

    std::minstd_rand random;
    std::vector<std::byte> memory = std::vector<std::byte>(2048);
};

TEST_F(Geometry, OverlapAndContainmentAgreeWithTheBytes) {
    for (int trial = 0; trial < 20'000; ++trial) {
        const Region a = any_region(24);
        const Region b = any_region(24);
        const Addresses in_a = bytes_of(a);
        const Addresses in_b = bytes_of(b);
        ASSERT_EQ(overlap(a, b), share_a_byte(in_a, in_b)) << "trial " << trial;
        const bool inside = std::ranges::includes(in_a, in_b);
        ASSERT_EQ(contains(a, b), inside) << "trial " << trial;
    }
}

TEST_F(Geometry, CopiesMoveTheChosenBytesAndNoOthers) {
    for (int trial = 0; trial < 5000; ++trial) {
        const Region from = any_region(8);
        Region to = any_region(8);
        to.address += memory.size() / 2;
        const Addresses sources = bytes_of(from);
        const Addresses targets = bytes_of(to);
        const std::size_t bytes = below(std::min(sources.size(), targets.size()) + 1);
        const std::size_t from_position = below(sources.size() - bytes + 1);
        const std::size_t to_position = below(targets.size() - bytes + 1);

        for (std::byte* source : sources) *source = static_cast<std::byte>(random());
        auto expected = memory;
        for (std::size_t i = 0; i < bytes; ++i) {
            expected[static_cast<std::size_t>(targets[to_position + i] - memory.data())] = *sources[from_position + i];
        }
        for_each_copy(Direction::local, to, to_position, from, from_position, bytes, copy_on_host);
        ASSERT_TRUE(memory == expected) << "trial " << trial;
    }
}

TEST_F(Geometry, APaddedMatrixIsPackedByOneCopy) {
    const Region padded{memory.data(), Part{5, 1}.repeated(7, 9)};
    int copies = 0;
    for_each_copy(Direction::upload, Region::contiguous(&memory[100], 35), 0, padded, 0, 35,
                  [&](const Copy& /*copy*/) { ++copies; });
    EXPECT_EQ(copies, 1);
}

TEST_F(Geometry, TheIndexRefusesExactlyTheOverlapsThatCanBeWritten) {
    struct Member {
        Member(const Region& where, bool only_read)
            : region{where}, layout{{where.part}}, bytes{bytes_of(where)}, read_only{only_read} {}
        [[nodiscard]] Binding binding() const { return {&layout, &region.address, false}; }

        Region region;
        LayoutOf<OnePart> layout;
        Addresses bytes;
        bool read_only;
    };
    RegionIndex index;
    std::list<Member> members;
    for (int trial = 0; trial < 5000; ++trial) {
        const Member& added = members.emplace_back(any_region(600), below(2) == 0);
        const bool collides = std::ranges::any_of(members, [&](const Member& other) {
            return &other != &added && !(other.read_only && added.read_only) && share_a_byte(other.bytes, added.bytes);
        });
        ASSERT_EQ(index.insert(added.binding(), added.read_only), !collides) << "trial " << trial;
        if (collides) members.pop_back();
        if (members.size() < 20) continue;
        index.erase(members.front().binding());
        members.pop_front();
    }
}

} // namespace
} // namespace yoke::detail
