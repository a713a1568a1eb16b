// Coherence, hints and faults, on simulated devices.

#include "support/helpers.hpp"

namespace yoke::test {
namespace {

constexpr std::size_t count = 1000;

/// A borrowed vector of ones, on a machine with one CPU worker and two devices.
struct Coherence : testing::Test {
    std::vector<int> memory = std::vector(count, 1);
    Runtime rt{machine(1, 2)};
    Vector<int> v = rt.borrow(std::span{memory});
};

TEST_F(Coherence, DataMovesOnlyWhenItMust) {
    for (int i = 0; i < 10; ++i) rt.submit(add_to_all, 1, read_write(v), on_device(rt));
    rt.async(sum, read(v), on_device(rt)).wait();
    EXPECT_EQ(rt.statistics().uploads, 1U);

    rt.wait();
    EXPECT_EQ(memory, std::vector(count, 11));
    const Statistics settled = rt.statistics();
    EXPECT_GE(settled.transferred_bytes, 2 * count * sizeof(int));
    rt.submit(sum, read(v), on_device(rt));
    rt.submit(sum, read(v), on_host);
    rt.wait();
    EXPECT_EQ(rt.statistics().transferred_bytes, settled.transferred_bytes) << "both copies are valid";
}

TEST_F(Coherence, AHostWriteOutdatesTheDevicesCopy) {
    EXPECT_EQ(rt.async(sum, read(v), on_device(rt)).get(), 1000);
    (*rt.acquire(read_write(v)))[0] = 2;
    EXPECT_EQ(rt.async(sum, read(v), on_device(rt)).get(), 1001);
    rt.submit(add_to_all, 1, read_write(v), on_host);
    EXPECT_EQ(rt.async(sum, read(v), on_device(rt)).get(), 2001);
}

TEST_F(Coherence, WriteAndScratchFetchNothing) {
    rt.submit(fill, 3, scratch(v), on_device(rt));
    rt.submit(fill, 2, write(v), on_device(rt));
    rt.wait();
    EXPECT_EQ(rt.statistics().uploads, 0U);
    EXPECT_EQ(memory, std::vector(count, 2));
}

TEST_F(Coherence, WaitLeavesOwnedDataWhereItIs) {
    const auto owned = rt.vector<int>(count);
    rt.submit(fill, 2, write(owned), on_device(rt));
    rt.wait(owned);
    rt.wait();
    const Statistics statistics = rt.statistics();
    EXPECT_EQ(statistics.downloads, 0U);

    EXPECT_GE(statistics.allocated_bytes[rt.workers()[1].node], count * sizeof(int));
    EXPECT_EQ(statistics.tasks, (std::vector<std::uint64_t>{0, 1, 0}));
}

TEST_F(Coherence, PrefetchBringsTheDataAhead) {
    rt.submit(fill, 2, write(v), on_host);
    rt.prefetch(v, on_device(rt).worker);
    EXPECT_TRUE(eventually([&] { return rt.statistics().uploads == 1; }));
    EXPECT_EQ(rt.async(sum, read(v), on_device(rt)).get(), 2000);
    EXPECT_EQ(rt.statistics().uploads, 1U);
    EXPECT_THROW(rt.prefetch(v, 3), UsageError);
}

TEST_F(Coherence, WontUseWritesBack) {
    const auto owned = rt.vector<int>(count);
    rt.submit(fill, 2, write(owned), on_device(rt));
    rt.wont_use(owned);
    EXPECT_TRUE(eventually([&] { return rt.statistics().downloads == 1; }));
    EXPECT_EQ(values_of(rt, owned), std::vector(count, 2));
    EXPECT_EQ(rt.statistics().downloads, 1U);
}

TEST_F(Coherence, WriteThroughFollowsEachWrite) {
    const auto owned = rt.vector<int>(count);
    rt.write_through(owned);
    for (std::uint64_t writes = 1; writes <= 3; ++writes) {
        rt.submit(fill, 2, write(owned), on_device(rt));
        EXPECT_TRUE(eventually([&] { return rt.statistics().downloads == writes; }));
    }
    rt.write_through(owned, false);
    rt.submit(fill, 3, write(owned), on_device(rt));
    rt.wait();
    EXPECT_EQ(rt.statistics().downloads, 3U);
}

TEST_F(Coherence, WriteThroughCopiesAHandleWrittenTwiceInOneTaskOnce) {
    const auto fill_both = [](std::span<int> first, std::span<int> second) {
        fill(2, first);
        add_to_all(1, second);
    };
    rt.write_through(v);
    rt.submit(fill_both, write(v), write(v), on_device(rt));
    rt.wait();
    EXPECT_EQ(memory, std::vector(count, 3));
    EXPECT_EQ(rt.statistics().downloads, 1U);
}

TEST_F(Coherence, InvalidatedDataIsNotWrittenBack) {
    const auto owned = rt.vector<int>(count);
    rt.submit(fill, 2, write(owned), on_device(rt));
    rt.invalidate(owned);
    rt.wont_use(owned);
    rt.wait();
    EXPECT_EQ(rt.statistics().downloads, 0U);
}

TEST(Devices, HostTasksThatWaitForOneHoldNoScratchCopy) {
    constexpr std::size_t cpus = 2;
    Gate gate;
    Runtime rt{machine(cpus, 1)};
    const auto x = rt.scalar<int>();
    const auto big = rt.vector<int>(64 * kib);
    const std::size_t before = rt.statistics().allocated_bytes[host_node];
    std::atomic<std::size_t> most = 0;
    const auto watch = [&](const int& /*x*/, std::span<int> /*big*/) {
        const std::size_t now = rt.statistics().allocated_bytes[host_node];
        for (std::size_t seen = most; seen < now && !most.compare_exchange_weak(seen, now);) {
        }
    };
    rt.submit([&](int& /*x*/) { gate.wait(); }, write(x), on_device(rt));
    for (int i = 0; i < 1000; ++i) rt.submit(watch, read(x), scratch(big), on_host);
    std::this_thread::sleep_for(std::chrono::milliseconds{20}); // time for the workers to take them all up
    gate.open();
    rt.wait();
    EXPECT_GT(most, before);
    EXPECT_LE(most, before + cpus * big.size() * sizeof(int));
}

TEST(Devices, CopyToEachOtherDirectlyIfTheyCan) {
    for (const bool direct : {true, false}) {
        Runtime rt{machine_with(1, {.devices = 2, .peer_copies = direct})};
        const auto v = rt.vector<int>(count);
        rt.submit(fill, 2, write(v), on_device(rt, 0));
        EXPECT_EQ(rt.async(sum, read(v), on_device(rt, 1)).get(), 2000);
        EXPECT_EQ(rt.statistics().peer_copies, direct ? 1U : 0U);
        EXPECT_EQ(rt.statistics().downloads, direct ? 0U : 1U);
    }
}

TEST(Devices, LargePaddedPageableMemoryIsStaged) {
    constexpr std::size_t rows = 1531;
    constexpr std::size_t cols = 1777;
    constexpr std::size_t ld = 1543;
    std::vector<int> memory(ld * cols);
    std::iota(memory.begin(), memory.end(), 0);
    auto expected = memory;
    const auto negate = [](MatrixView<int> m) {
        for (std::size_t col = 0; col < m.cols(); ++col) {
            for (int& x : std::span{&m(0, col), m.rows()}) x = -x;
        }
    };
    negate({expected.data(), rows, cols, ld});
    Runtime rt{machine(0, 1)};
    rt.submit(negate, read_write(rt.borrow(MatrixView{memory.data(), rows, cols, ld})));
    EXPECT_TRUE(memory == expected);
}

TEST(Devices, CopiesRunBesideKernels) {
    std::vector<int> memory(count, 1);
    std::atomic<bool> computing = false;
    std::atomic<bool> uploading = false;
    const auto watch = [&](sim::Operation operation, std::size_t) {
        if (operation == sim::Operation::upload) uploading = true;
        return false;
    };
    Runtime rt{machine_with(1, {.fails = watch})};
    const auto v = rt.borrow(std::span{memory});
    const auto overlapped = rt.async(
        [&] {
            computing = true;
            return eventually([&] { return uploading.load(); });
        },
        on_device(rt));
    ASSERT_TRUE(eventually([&] { return computing.load(); }));
    rt.prefetch(v, on_device(rt).worker);
    EXPECT_TRUE(overlapped.get());
}

/// Two devices on which one kind of operation fails for as long as the test says.
struct Faults : testing::Test {
    void break_down(sim::Operation operation) { broken = static_cast<int>(operation); }
    void repair() { broken = -1; }

    std::atomic<int> broken = -1;
    std::vector<int> memory = std::vector(count, 1);
    Runtime rt{machine_with(1, {.devices = 2, .fails = [this](sim::Operation operation, std::size_t) {
                                    return static_cast<int>(operation) == broken;
                                }})};
    Vector<int> v = rt.borrow(std::span{memory});
};

TEST_F(Faults, AKernelsErrorPoisonsItsOutput) {
    break_down(sim::Operation::kernel);
    rt.submit(fill, 2, write(v), on_device(rt), Name{"faulty"});
    const auto dependant = rt.async(sum, read(v), on_host);
    EXPECT_THROW(dependant.wait(), DeviceError);
    EXPECT_EQ(rt.last_failures().at(0).codelet, "faulty");
    EXPECT_EQ(rt.last_failures().at(0).worker, rt.workers()[1].name);
    repair();
    rt.submit(fill, 3, write(v), on_device(rt));
    EXPECT_EQ(values_of(rt, v), std::vector(count, 3));
}

TEST_F(Faults, AFailedUploadFailsTheReaderAndKeepsTheData) {
    break_down(sim::Operation::upload);
    EXPECT_THROW(rt.async(sum, read(v), on_device(rt)).wait(), DeviceError);
    repair();
    EXPECT_EQ(rt.async(sum, read(v), on_device(rt)).get(), 1000);
}

TEST_F(Faults, AFailedDownloadIsNeverSilent) {
    break_down(sim::Operation::download);
    rt.submit(fill, 2, write(v), on_device(rt));
    EXPECT_THROW(rt.wait(), DeviceError);
    repair();
    rt.submit(fill, 3, write(v), on_device(rt));
    EXPECT_EQ(values_of(rt, v), std::vector(count, 3));
}

TEST(TimedFaults, AreNotLostAtTheEventsThatTimeTheWork) {
    for (const auto broken : {sim::Operation::upload, sim::Operation::local_copy, sim::Operation::download}) {
        Config config =
            machine_with(1, {.fails = [=](sim::Operation operation, std::size_t) { return operation == broken; }});
        config.timing = true;
        Runtime rt{config};
        const auto from = rt.vector<int>(count, {Placement::Policy::pinned});
        const auto to = rt.vector<int>(count, {Placement::Policy::pinned});
        rt.submit(fill, 1, write(from), on_host);
        rt.submit(add_to_all, 1, read_write(from), on_device(rt));
        rt.submit(fill, 0, write(to), on_device(rt));
        rt.copy(from, to);
        EXPECT_THROW(values_of(rt, to), DeviceError) << static_cast<int>(broken);
    }
}

TEST_F(Faults, ACallbackThatCannotGetItsDataPoisonsIt) {
    break_down(sim::Operation::download);
    rt.submit(fill, 2, write(v), on_device(rt));
    rt.acquire_async(read_write(v), [](auto guard) { add_to_all(1, *guard); });
    EXPECT_THROW(rt.wait_for_tasks(), DeviceError);
    repair();
    EXPECT_THROW(values_of(rt, v), DeviceError);
}

TEST_F(Faults, AFailedPeerCopyFailsTheReader) {
    const auto owned = rt.vector<int>(count);
    break_down(sim::Operation::peer_copy);
    rt.submit(fill, 2, write(owned), on_device(rt, 0));
    EXPECT_THROW(rt.async(sum, read(owned), on_device(rt, 1)).wait(), DeviceError);
    EXPECT_EQ(values_of(rt, owned), std::vector(count, 2));
}

TEST_F(Faults, ADeviceThatGivesNoMemoryFailsTheTask) {
    break_down(sim::Operation::allocation);
    const auto large = rt.vector<int>(128 * mib); // more than any slab taken in advance
    EXPECT_THROW(rt.async(nothing, write(large), on_device(rt)).wait(), CapacityError);
    repair();
    EXPECT_EQ(rt.async(sum, read(v), on_device(rt)).get(), 1000);
}

} // namespace
} // namespace yoke::test
