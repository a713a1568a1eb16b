// Operands, programs and configuration, on the emulator.

#include "add_after_variables_kernel.hpp"
#include "dpus.hpp"

#include <gmock/gmock.h>

namespace yoke::test {
namespace {

using testing::ElementsAre;
using upmem::Context;

TEST(Upmem, ScattersAndGathersAnySize) {
    Dpus set{{.dpus = 5}};
    for (const std::size_t size : {0U, 1U, 3U, 8U, 39U, 40U, 41U, 1009U, 100'003U}) {
        Words values = counting(size + 1);
        const auto handle = set.rt.borrow(std::span{values}.first(size));
        add_with(set.rt, add_kernel(), 7, handle);
        set.rt.wait();
        Words expected = counting(size, 7);
        expected.push_back(static_cast<Word>(size));
        EXPECT_EQ(values, expected);
    }
}

TEST(Upmem, AChainStaysInMramAndLoadsOnce) {
    Dpus set{{.dpus = 3}};
    Words values = counting(10'007);
    const auto handle = set.rt.borrow(std::span{values});
    for (int step = 0; step < 20; ++step) add_with(set.rt, add_kernel(), 1, handle);
    set.rt.wait();

    EXPECT_EQ(values, counting(10'007, 20));
    EXPECT_EQ(set.rt.statistics().uploads, 1U);
    EXPECT_EQ(set.rt.statistics().downloads, 1U);
    const upmem::Usage usage = set.backend->usage();
    EXPECT_EQ(usage.load.count, 1U);
    EXPECT_EQ(usage.kernel.count, 20U);
    EXPECT_EQ(usage.write.bytes + usage.read.bytes, 2 * sizeof(Word) * 10'007);
    EXPECT_EQ(usage.sync.bytes, sizeof(AddArguments) * 20 * 3);
}

TEST(Upmem, DataSurvivesProgramsWithDifferentHeaps) {
    Dpus set{{.dpus = 3}};
    Words values = counting(1001);
    const auto handle = set.rt.borrow(std::span{values});
    for (int step = 0; step < 3; ++step) {
        add_with(set.rt, add_kernel(), 1, handle);
        add_with(set.rt, add_after_variables_kernel(), 10, handle);
    }
    set.rt.wait();
    EXPECT_EQ(values, counting(1001, 33));
    EXPECT_EQ(set.rt.statistics().uploads, 1U);
    EXPECT_EQ(set.backend->usage().load.count, 6U);
}

TEST(Upmem, RefusesAProgramThatWouldOverwriteData) {
    Dpus set{{.dpus = 2, .program_mram = 256, .broadcast_mram = 0}};
    Words values = counting(100);
    const auto handle = set.rt.borrow(std::span{values});
    add_with(set.rt, add_kernel(), 1, handle);
    EXPECT_TRUE(throws<CapacityError>([&] { set.run([](Context& dpus) { dpus.load(add_after_variables_kernel()); }); },
                                      {"add_after_variables_kernel", "program_mram"}));
    add_with(set.rt, add_kernel(), 1, handle);
    set.rt.wait();
    EXPECT_EQ(values, counting(100, 2));
}

TEST(Upmem, ABroadcastStaysUntilItsDataChanges) {
    Dpus set{{.dpus = 3}};
    Words table{100, 200};
    Words values(24);
    const auto entries = set.rt.borrow(std::span{table});
    const auto handle = set.rt.borrow(std::span{values});
    const Codelet look_up{"look_up", on_upmem([](Context& dpus, DeviceSpan<const Word> from, DeviceSpan<Word> to) {
                              add_on(dpus, add_kernel(), 0, to, from);
                          })};
    const auto broadcasts = [&] {
        const auto before = set.backend->usage().sync.count;
        set.rt.submit(look_up, read(entries), read_write(handle));
        set.rt.wait();
        return set.backend->usage().sync.count - before - 1; // one is the arguments
    };
    EXPECT_EQ(broadcasts(), 1U);
    EXPECT_EQ(broadcasts(), 0U);
    add_with(set.rt, add_kernel(), 1, entries);
    set.rt.wait();
    EXPECT_EQ(broadcasts(), 1U);
    (*set.rt.acquire(read_write(entries)))[0] = 1000;
    EXPECT_EQ(broadcasts(), 1U);
    for (std::size_t index = 0; index < values.size(); ++index) EXPECT_EQ(values[index], index % 2 == 0 ? 1301 : 802);
}

TEST(Upmem, BodiesReadAndWriteAnyBytes) {
    Dpus set{{.dpus = 3, .broadcast_mram = 256}};
    std::vector<char> text(301, '.');
    const auto handle = set.rt.borrow(std::span{text});
    std::string expected(text.size(), '.');
    const auto body = [&](Context& dpus, DeviceSpan<char> bytes) {
        char letter = 'a';
        for (const std::size_t first : {0U, 3U, 103U, 104U, 210U}) {
            for (const std::size_t count : {91U, 13U, 8U, 1U, 0U}) {
                dpus.write(DeviceSpan{bytes.data() + first, count}, std::string(count, letter));
                expected.replace(first, count, count, letter++);
                const auto seen = dpus.read(DeviceSpan{bytes.data() + 1, 299});
                EXPECT_EQ(std::string(seen.begin(), seen.end()), expected.substr(1, 299));
            }
        }
        dpus.load(add_kernel());
        EXPECT_TRUE(throws<UsageError>([&] { static_cast<void>(dpus.read(DeviceSpan{bytes.data() + 300, 2})); }));
        EXPECT_TRUE(throws<UsageError>([&] { static_cast<void>(dpus.slices(DeviceSpan{bytes.data() + 8, 8})); }));
        EXPECT_TRUE(throws<CapacityError>([&] { static_cast<void>(dpus.whole(bytes)); }, {"broadcast_mram"}));
    };
    set.rt.submit(Codelet{"bytes", on_upmem(body)}, read_write(handle));
    set.rt.wait();
    EXPECT_EQ(std::string(text.begin(), text.end()), expected);
}

TEST(Upmem, CopiesTilesWithGapsAndBetweenHandles) {
    Dpus set{{.dpus = 3}};
    Words values = counting(35);
    const auto tile = set.rt.borrow(MatrixView<Word>{&values[1], 3, 5, 7});
    const auto copy = set.rt.matrix<Word>(3, 5);
    set.rt.submit(Codelet{"tile", on_upmem([](Context& dpus, DeviceMatrix<Word> a) {
                              add_on(dpus, add_kernel(), 100, {a.data(), a.rows() * a.cols()});
                          })},
                  read_write(tile));
    set.rt.copy(tile, copy);
    set.rt.wait();
    for (Word index = 0; index < 35; ++index) EXPECT_EQ(values[index], index + ((index + 6) % 7 < 3 ? 100 : 0));
    EXPECT_EQ((*set.rt.acquire(read(copy)))(2, 4), 131U);
}

TEST(Upmem, EvictsWhenMramIsFull) {
    // All but 64 KiB of each DPU's MRAM is set aside, so the last slices end where MRAM does.
    Dpus set{{.dpus = 3, .program_mram = 32 * mib, .broadcast_mram = 32 * mib - 64 * kib}};
    Words values = counting(100'003);
    const auto blocks = set.rt.borrow(std::span{values}).split(Blocks::of_size(16'381));
    for (int pass = 0; pass < 2; ++pass) {
        for (const auto& block : blocks) add_with(set.rt, add_kernel(), 1, block);
    }
    set.rt.wait();
    EXPECT_EQ(values, counting(100'003, 2));
    EXPECT_GT(set.rt.statistics().evictions, 0U);

    Words exact = counting(3 * 64 * kib / sizeof(Word));
    const auto filling = set.rt.borrow(std::span{exact});
    add_with(set.rt, add_kernel(), 1, filling);
    set.rt.wait();
    EXPECT_EQ(exact, counting(exact.size(), 1));
}

TEST(Upmem, PaddingCountsTowardsWhatFits) {
    Dpus set{{.dpus = 64}, machine_with_device_memory(0, kib)};
    Words one{1};
    const auto handle = set.rt.borrow(std::span{one});
    EXPECT_TRUE(throws<CapacityError>([&] { add_with(set.rt, add_kernel(), 1, handle); }, {"2048 bytes"}));
}

TEST(Upmem, TakesDataThatIsSpilledToDisk) {
    Config config = machine(0);
    config.host_memory = 8 * mib;
    Dpus set{{.dpus = 3}, config};
    const auto handle = set.rt.vector<Word>(200'003);
    std::ranges::copy(counting(200'003), set.rt.acquire(write(handle))->begin());
    add_with(set.rt, add_kernel(), 5, handle);
    EXPECT_EQ(values_of(set.rt, handle), counting(200'003, 5));
}

TEST(Upmem, MisuseIsATaskError) {
    Dpus set{{.dpus = 2}};
    const auto fails = [&](const DpuBody& body) { return [&set, body] { set.run(body); }; };
    const auto after_load = [&](const DpuBody& body) {
        return fails([body](Context& dpus) {
            dpus.load(add_kernel());
            body(dpus);
        });
    };
    EXPECT_TRUE(throws<UsageError>(after_load([](Context& dpus) { dpus.broadcast("absent", 1); }), {"'absent'"}));
    EXPECT_TRUE(throws<CapacityError>(after_load([](Context& dpus) { dpus.broadcast({"arguments", 22}, 1); })));
    EXPECT_TRUE(throws<CapacityError>(after_load([](Context& dpus) { dpus.broadcast({upmem::heap, 8 * mib}, 1); })));
    EXPECT_TRUE(throws<UsageError>(fails([](Context& dpus) { dpus.launch(); }), {"not loaded"}));

    const upmem::Program::Image image = add_kernel().image(true);
    EXPECT_TRUE(throws<UsageError>(fails([&](Context& dpus) { dpus.load({"half", {}, image.first(999)}); }), {"cut"}));
    EXPECT_TRUE(throws<DeviceError>(fails([&](Context& dpus) { dpus.load({"real", image, {}}); }), {"the emulator"}));
    EXPECT_TRUE(throws<UsageError>([] { upmem::Program::from_file("/no/such/kernel"); }, {"/no/such/kernel"}));
}

TEST(Upmem, TheEmulatorIsChosenOnlyByName) {
    const auto models = [](std::optional<std::size_t> dpus, const std::string& profile) {
        Config config = machine(1);
        config.dpus = dpus;
        config.dpu_profile = profile;
        const Runtime rt{config};
        std::vector<std::string> found;
        for (const WorkerInfo& worker : rt.workers()) {
            if (worker.kind == upmem::kind) found.push_back(worker.model);
        }
        return found;
    };
    EXPECT_THAT(models(std::nullopt, ""), testing::Each(testing::StartsWith("UPMEM")));
    EXPECT_THAT(models(0, "emulator"), ElementsAre());
    EXPECT_THAT(models(std::nullopt, "emulator"), ElementsAre("emulated DPU x 8"));
    EXPECT_THAT(models(65, "emulator"), ElementsAre("emulated DPU x 65"));
    EXPECT_EQ(upmem::backend()->usage().ranks, 2U);
    EXPECT_TRUE(throws<ConfigError>([&] { models(std::size_t{1} << 40, "emulator"); }, {"YOKE_NUM_DPUS"}));
    EXPECT_TRUE(throws<ConfigError>([] { Dpus{{.profile = "backend=hw", .library = "/no/libdpu.so"}}; }, {"/no/"}));
    EXPECT_TRUE(throws<ConfigError>([] { Dpus{{.profile = "backend=hw", .library = "libm.so.6"}}; }, {"dpu_alloc"}));
    EXPECT_TRUE(throws<ConfigError>([] { Dpus{{.program_mram = 56 * mib}}; }, {"program_mram"}));
}

TEST(Upmem, AllocatesWholeRanks) {
    const Dpus set{{.ranks = 2}};
    EXPECT_EQ(set.backend->usage().dpus, 128U);
    EXPECT_EQ(set.backend->usage().ranks, 2U);
}

} // namespace
} // namespace yoke::test
