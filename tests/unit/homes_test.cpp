#include "graph/graph.hpp"
#include "sched/homes.hpp"

#include <yoke/vector.hpp>

#include <gtest/gtest.h>

#include <deque>

namespace yoke::detail {
namespace {

struct BlockHomes : testing::Test {
    static constexpr TaskType type{{}, 0, 1, [](void* /*to*/, void* /*from*/) {}, nullptr, false};

    DataState& block(std::size_t bytes = 1 << 20) {
        return blocks.emplace_back(nullptr, erase_layout(VectorLayout<char>{bytes}));
    }
    Task& task(std::initializer_list<Operand> operands) { return graph.create(Role::body, type, nullptr, operands); }

    std::deque<DataState> blocks;
    TaskPools pools;
    Graph graph{pools};
    sched::Homes homes{3};
};

TEST_F(BlockHomes, ABlockKeepsItsWorkerWhateverTheOrder) {
    DataState& input = block();
    const std::array outputs{&block(), &block(), &block()};
    for (const auto order : {std::array{0U, 1U, 2U}, std::array{2U, 0U, 1U}}) {
        std::array<Task*, 3> tasks{};
        for (const unsigned index : order) {
            tasks[index] = &task({{&input, Mode::read}, {outputs[index], Mode::write}});
            ASSERT_TRUE(homes.push(*tasks[index]));
        }
        for (WorkerId worker = 0; worker < 3; ++worker) EXPECT_EQ(homes.pop(worker), tasks[worker]);
    }
}

TEST_F(BlockHomes, RefuseWhatIsSmallOrOnlyReadsOrFindsNoRoom) {
    DataState& large = block();
    EXPECT_FALSE(homes.push(task({{&block(1000), Mode::write}})));
    EXPECT_FALSE(homes.push(task({{&large, Mode::read}})));
    EXPECT_TRUE(homes.push(task({{&large, Mode::write}})));
    EXPECT_FALSE(homes.push(task({{&large, Mode::write}})));
}

TEST_F(BlockHomes, AnotherWorkerTakesWhatTheOwnerLeaves) {
    Task& waiting = task({{&block(), Mode::read_write}});
    ASSERT_TRUE(homes.push(waiting));
    EXPECT_EQ(homes.pop(1), nullptr);
    EXPECT_EQ(homes.steal(1), &waiting);
    EXPECT_EQ(homes.steal(1), nullptr);
    EXPECT_EQ(homes.pop(0), nullptr);
}

} // namespace
} // namespace yoke::detail
