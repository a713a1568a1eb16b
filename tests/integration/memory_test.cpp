// Data that does not fit: eviction from devices, and spilling from the host.

#include "support/disk_faults.hpp"
#include "support/helpers.hpp"

#include <yoke/scheduler.hpp>

#include <filesystem>

namespace yoke::test {
namespace {

constexpr std::size_t block_bytes = 64 * kib;
constexpr std::size_t block_size = block_bytes / sizeof(int);

Config with_device_memory(std::size_t cpus, std::size_t bytes) {
    Config config = machine(cpus, 1);
    config.device_memory = bytes;
    return config;
}

std::vector<Vector<int>> numbered_blocks(Runtime& rt, int count) {
    std::vector<Vector<int>> blocks;
    for (int i = 0; i < count; ++i) rt.submit(fill, i, write(blocks.emplace_back(rt.vector<int>(block_size))));
    return blocks;
}

void expect_numbered(Runtime& rt, const std::vector<Vector<int>>& blocks, int first = 0) {
    for (const auto& block : blocks) EXPECT_TRUE(values_of(rt, block) == std::vector(block_size, first++)) << first;
}

TEST(Capacity, ATaskThatFitsOnNoDeviceRunsElsewhere) {
    for (const std::string& policy : policy_names()) {
        SCOPED_TRACE(policy);
        Config config = with_device_memory(1, 16 * mib);
        config.scheduler = policy;
        Runtime rt{config};
        const auto large = rt.vector<char>(32 * mib);
        const std::vector three{rt.vector<char>(6 * mib), rt.vector<char>(6 * mib), rt.vector<char>(6 * mib)};
        const auto where = [&](auto /*operands*/) { return rt.current_worker(); };
        EXPECT_EQ(rt.async(where, write(large), Flops{1e15}).get(), 0U);
        EXPECT_EQ(rt.async(where, write(three), Flops{1e15}).get(), 0U);
        EXPECT_THROW(rt.submit(nothing, write(large), on_device(rt)), CapacityError);
    }
}

TEST(Capacity, ATaskThatFitsNowhereIsRefusedWithTheNumbers) {
    Runtime rt{with_device_memory(0, 16 * mib)};
    EXPECT_EQ(rt.workers()[0].memory, 16 * mib);
    const auto refuses = [&](const std::vector<Vector<char>>& operands, const std::string& bytes) {
        return throws<CapacityError>([&] { rt.submit(nothing, write(operands), Name{"glutton"}); },
                                     {"glutton", bytes, "16777216"});
    };
    const auto six = rt.vector<char>(6 * mib);
    EXPECT_TRUE(refuses({rt.vector<char>(32 * mib)}, "33554432"));
    EXPECT_TRUE(refuses({six, rt.vector<char>(6 * mib), rt.vector<char>(6 * mib)}, "18874368"));
    rt.submit(nothing, write(six), write(six), write(six));
    rt.submit(nothing, write(rt.vector<char>(16 * mib)));
    EXPECT_NO_THROW(rt.wait());
}

TEST(Eviction, KeepsTheDataAndTheLimit) {
    Runtime rt{with_device_memory(0, 3 * block_bytes)};
    const auto blocks = numbered_blocks(rt, 20);
    for (int pass = 0; pass < 3; ++pass) {
        for (const auto& block : blocks) {
            rt.submit(add_to_all, 1, read_write(block));
            EXPECT_LE(rt.statistics().allocated_bytes[1], 3 * block_bytes);
        }
    }
    expect_numbered(rt, blocks, 3);
    EXPECT_GE(rt.statistics().evictions, 17U);
}

TEST(Eviction, AWriteBackThatFailedUnawaitedIsTriedAgain) {
    std::atomic<bool> is_broken = true;
    Config config = machine_with(0, {.fails = [&](sim::Operation operation, std::size_t) {
                                     return operation == sim::Operation::download && is_broken;
                                 }});
    config.device_memory = 3 * block_bytes;
    Runtime rt{config};
    std::vector<Vector<int>> blocks;
    const auto add_block = [&] {
        const int number = static_cast<int>(blocks.size());
        rt.async(fill, number, write(blocks.emplace_back(rt.vector<int>(block_size)))).get();
    };
    // The third leaves no reserve, so the first is written back ahead of need. Reading it outlasts that.
    for (int i = 0; i < 3; ++i) add_block();
    EXPECT_THROW(values_of(rt, blocks[0]), DeviceError);
    is_broken = false;
    EXPECT_NO_THROW(add_block());
    expect_numbered(rt, blocks);
}

TEST(Eviction, DefragmentsForALargeTask) {
    Runtime rt{with_device_memory(0, 4 * block_bytes)};
    const auto blocks = numbered_blocks(rt, 4);
    const auto large = rt.vector<int>(3 * block_size);
    for (const auto& kept : blocks) {
        for (const auto& block : blocks) rt.async(sum, read(block)).wait();
        rt.async(nothing, read(kept), write(large)).wait();
    }
    expect_numbered(rt, blocks);
}

TEST(Eviction, TakesWhatWillNotBeUsedFirst) {
    Runtime rt{with_device_memory(0, 3 * block_bytes)};
    const auto blocks = numbered_blocks(rt, 3);
    rt.wont_use(blocks[2]);
    rt.wait();
    ASSERT_TRUE(eventually([&] { return rt.statistics().downloads > 0; }));
    const auto newcomer = numbered_blocks(rt, 1);
    rt.wait();
    rt.async(nothing, read(blocks[0]), read(blocks[1])).wait();
    EXPECT_EQ(rt.statistics().uploads, 0U);
}

TEST(Eviction, FailedTasksLeaveNothingPinned) {
    Runtime rt{with_device_memory(0, 2 * block_bytes)};
    const auto blocks = numbered_blocks(rt, 8);
    const auto output = rt.vector<int>(block_size);
    for (const auto& block : blocks) {
        rt.submit([](auto, auto) { throw Boom{}; }, read(block), write(output));
        rt.submit(nothing, read(block), read_write(output));
    }
    EXPECT_THROW(rt.wait(), Boom);
    rt.async(nothing, write(rt.vector<int>(2 * block_size))).wait();
    expect_numbered(rt, blocks);
}

/// A host with room for four blocks, and a spill folder of its own.
class Spilling : public testing::Test {
protected:
    void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
    void TearDown() override {
        EXPECT_TRUE(std::filesystem::is_empty(folder_));
        std::filesystem::remove_all(folder_);
    }

    [[nodiscard]] Config limited(Config config) const {
        config.host_memory = 4 * block_bytes;
        config.spill_directory = folder_;
        return config;
    }

private:
    std::string folder_ = testing::TempDir() + "yoke-spill-XXXXXX";
};

TEST_F(Spilling, KeepsTheDataAndTheLimit) {
    for (const Config& config : {machine(3), with_device_memory(0, 2 * block_bytes)}) {
        Runtime rt{limited(config)};
        const auto blocks = numbered_blocks(rt, 30);
        for (const auto& block : blocks) {
            for (const auto& half : block.split(2)) rt.submit(add_to_all, 1, read_write(half));
            EXPECT_LE(rt.statistics().allocated_bytes[host_node], 4 * block_bytes);
        }
        expect_numbered(rt, blocks, 1);
        EXPECT_GE(rt.statistics().spilled_bytes, 24 * block_bytes);
    }
}

TEST_F(Spilling, LeavesBorrowedDataAlone) {
    std::vector<int> memory(10 * block_size);
    Runtime rt{limited(machine(1))};
    const auto v = rt.borrow(std::span{memory});
    rt.submit(fill, 1, write(v));
    expect_numbered(rt, numbered_blocks(rt, 4));
    EXPECT_EQ(rt.async(sum, read(v)).get(), 10 * block_size);
    EXPECT_EQ(rt.statistics().spilled_bytes, 0U);
}

TEST_F(Spilling, ATaskLargerThanTheHostIsRefused) {
    Runtime rt{limited(machine(1))};
    const auto blocks = numbered_blocks(rt, 5);
    EXPECT_TRUE(throws<CapacityError>([&] { rt.submit(nothing, read(blocks), Name{"glutton"}); }, {"glutton"}));
    expect_numbered(rt, blocks);
}

TEST_F(Spilling, AFullDiskIsAnErrorThatLosesNothing) {
    Runtime rt{limited(machine(1))};
    const auto blocks = numbered_blocks(rt, 8);
    {
        const FileSizeLimit full{block_bytes / 2};
        EXPECT_THROW(numbered_blocks(rt, 1000), CapacityError);
        expect_numbered(rt, blocks);
    }
    expect_numbered(rt, numbered_blocks(rt, 8));
    expect_numbered(rt, blocks);
}

TEST_F(Spilling, IsNotUpsetBySignals) {
    const Interruptions interruptions;
    Runtime rt{limited(with_device_memory(1, 2 * block_bytes))};
    expect_numbered(rt, numbered_blocks(rt, 100));
}

TEST_F(Spilling, AReducerWithNoRoomPoisonsDataThatADeviceIsStillWriting) {
    Gate started;
    Gate may_end;
    int total = 0;
    Runtime rt{limited(machine(1, 1))};
    const auto x = rt.borrow(total);
    reduce_by_sum(rt, x);
    const FileSizeLimit full{0};
    const auto slowly_set = [&](int& value) {
        started.open();
        may_end.wait();
        value = 1;
    };
    rt.submit(slowly_set, write(x), on_device(rt));
    rt.submit(add, 2, reduce(x), on_host, Priority{1});
    started.wait();
    rt.async(nothing, on_host).wait();
    may_end.open();
    EXPECT_THROW(value_of(rt, x), CapacityError);
}

TEST_F(Spilling, AReductionNeedsRoomForTwoCopies) {
    Runtime rt{limited(machine(2))};
    std::vector<int> totals(3 * block_size);
    const auto borrowed = rt.borrow(std::span{totals});
    EXPECT_THROW(rt.set_reduction(borrowed, nothing, nothing), CapacityError);
}

TEST_F(Spilling, AMissingFolderIsNamed) {
    Config config = limited(machine(1));
    config.spill_directory += "/missing";
    const auto spill = [&] {
        Runtime rt{config};
        const auto blocks = numbered_blocks(rt, 8);
        rt.wait();
    };
    EXPECT_TRUE(throws<Error>(spill, {config.spill_directory}));
}

} // namespace
} // namespace yoke::test
