// What a binding for another language needs: tasks and layouts that are put together at run time.

#include "support/helpers.hpp"

namespace yoke::test {
namespace {

/// Adds all other operands to the first.
struct Gather {
    std::size_t operands;
    std::atomic<int>* ended = nullptr;

    void done(const std::exception_ptr& error) const {
        if (ended && !error) ++*ended;
    }
    static int& number(AnyView view) { return *reinterpret_cast<int*>(view.part(0)); }
    static void run(Gather& call, AnyViews views) {
        for (std::size_t index = 1; index < call.operands; ++index) number(views[0]) += number(views[index]);
    }
};

struct Ragged {
    std::vector<Part> rows;

    [[nodiscard]] const std::vector<Part>& parts() const { return rows; }
    [[nodiscard]] auto view(auto buffers) const { return buffers.template pointer<int>(rows.size() - 1); }
};

struct Dynamic : Anywhere {
    Dynamic() { gather.add<cpu::Target, &Gather::run>(); }
    void TearDown() override { rt.wait(); }

    DynamicCodelet<Gather> gather;
};
INSTANTIATE_TEST_SUITE_P(On, Dynamic, testing::Bool(), Anywhere::name);

TEST_P(Dynamic, TaskTakesAnyNumberOfOperandsAndReportsItsEnd) {
    int total = 0;
    int one = 1;
    std::atomic<int> ended = 0;
    const auto sum_handle = rt.borrow(total);
    const auto one_handle = rt.borrow(one);
    for (const std::size_t count : {1U, 16U, 17U, 100U}) {
        DynamicTask<Gather> task{gather, {count, &ended}};
        task.add(sum_handle, Mode::read_write);
        for (std::size_t index = 1; index < count; ++index) task.add(one_handle, Mode::read);
        rt.submit_dynamic(task);
    }
    rt.wait();
    EXPECT_EQ(total, 15 + 16 + 99);
    EXPECT_EQ(ended, 4);
}

TEST_P(Dynamic, RefusedTaskReportsNoEnd) {
    std::atomic<int> ended = 0;
    const DynamicCodelet<Gather> empty;
    DynamicTask<Gather> task{empty, {0, &ended}};
    EXPECT_THROW(rt.submit_dynamic(task), NoWorkerError);
    EXPECT_EQ(ended, 0);
}

TEST_P(Dynamic, CodeletCombinesAReduction) {
    const auto total = rt.scalar<int>();
    rt.set_reduction(
        total, [](AnyView copy) { Gather::number(copy) = 0; }, gather, Gather{2}, Name{"gather"});
    for (int value = 1; value <= 10; ++value) rt.submit(add, value, reduce(total));
    EXPECT_EQ(value_of(rt, total), 55);
}

TEST_P(Dynamic, InlineTaskTakesNoWorker) {
    const auto x = rt.scalar<int>();
    EXPECT_FALSE(rt.has_contents(x));
    rt.submit(set, 1, write(x));
    EXPECT_TRUE(rt.has_contents(x));
    rt.submit(add, 2, read_write(x), Inline{});
    EXPECT_EQ(value_of(rt, x), 3);
    const auto tasks = rt.statistics().tasks;
    EXPECT_EQ(std::accumulate(tasks.begin(), tasks.end(), 0UL), 1);
    EXPECT_TRUE(throws<UsageError>([&] { rt.submit(add, 2, commute(x), Inline{}); }, {"Inline"}));
}

TEST_P(Dynamic, SectionLiesInAnyPartOfItsParent) {
    std::array<int, 2> first{1, 2};
    std::array<int, 3> second{3, 4, 5};
    const std::vector<Borrowed> arrays{first.data(), second.data()};
    const auto whole = rt.borrow(Ragged{{Part::of<int>(2), Part::of<int>(3)}}, arrays, std::nullopt, Overlap::none);
    using Sections = std::vector<Section<VectorLayout<int>>>;
    const auto tail = whole.partition(Sections{{{2}, {whole.host_address(1) + sizeof(int)}}});
    rt.submit(add_to_all, 10, read_write(tail[0]));
    EXPECT_EQ((*rt.acquire(read(whole)))[2], 15);
    EXPECT_EQ(second, (std::array{3, 14, 15}));
    EXPECT_TRUE(throws<UsageError>(
        [&] {
            std::ignore = whole.partition(Sections{{{4}, {whole.host_address(1)}}});
        },
        {"outside"}));
}

TEST_P(Dynamic, UncheckedBorrowsOverlapOnlyEachOther) {
    std::array<int, 4> values{};
    const std::vector<Borrowed> arrays{values.data()};
    const auto all = rt.borrow(VectorLayout<int>{4}, arrays, std::nullopt, Overlap::unchecked);
    const auto half = rt.borrow(VectorLayout<int>{2}, arrays, std::nullopt, Overlap::unchecked);
    EXPECT_THROW(std::ignore = rt.borrow(values[3]), UsageError);
    rt.submit(fill, 1, write(half));
    rt.wait();
    EXPECT_EQ(values_of(rt, all), (std::vector{1, 1, 0, 0}));
}

TEST(Queries, WaitingForTasksLeavesDataOnTheDevice) {
    Runtime rt{machine(0, 1)};
    int value = 1;
    const auto x = rt.borrow(value);
    rt.pause();
    rt.submit(add, 1, read_write(x));
    EXPECT_EQ(rt.pending_tasks(), 1);
    rt.resume();
    rt.wait_for_tasks();
    EXPECT_EQ(rt.pending_tasks(), 0);
    EXPECT_TRUE(rt.is_resident(x, 1));
    EXPECT_FALSE(rt.is_resident(x, host_node));
    const auto traffic = rt.statistics().traffic;
    ASSERT_EQ(traffic.size(), 1);
    EXPECT_EQ(traffic.at({host_node, 1}).bytes, sizeof value);
}

TEST(Queries, WindowCanBeNarrowedLater) {
    Runtime rt{machine(1)};
    rt.set_window(8);
    const auto x = rt.scalar<int>();
    for (int step = 0; step < 2000; ++step) {
        rt.submit(set, step, write(x));
        ASSERT_LT(rt.pending_tasks(), 200); // the window yields a little whenever it finds nothing running
    }
    EXPECT_THROW(rt.set_window(0), UsageError);
}

TEST(Queries, SpillDirectoryChangesOnlyBeforeItIsUsed) {
    Config config = machine(1);
    config.host_memory = mib;
    Runtime rt{config};
    EXPECT_TRUE(throws<ConfigError>([&] { rt.spill_to(testing::TempDir() + "/no such folder"); }, {"no such folder"}));
    rt.spill_to(testing::TempDir());
    const auto data = rt.vector<int>(mib);
    EXPECT_THROW(rt.spill_to(testing::TempDir()), UsageError);
}

} // namespace
} // namespace yoke::test
