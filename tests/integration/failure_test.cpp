// What becomes of an exception from a task.

#include "support/helpers.hpp"
#include "support/stderr_capture.hpp"

namespace yoke::test {
namespace {

using Failure = Anywhere;
INSTANTIATE_TEST_SUITE_P(On, Failure, testing::Bool(), Anywhere::name);

Scalar<int> scalar_of(Runtime& rt, int value) {
    auto scalar = rt.scalar<int>();
    rt.submit(set, value, write(scalar));
    return scalar;
}

TEST_P(Failure, CancelsDependantsAndNothingElse) {
    const auto input = scalar_of(rt, 1);
    const auto x = rt.scalar<int>();
    const auto y = rt.scalar<int>();
    bool dependant_ran = false;
    rt.submit([](const int&, int&) { throw Boom{}; }, read(input), write(x), Name{"culprit"}, OnWorker{0});
    rt.submit([&](const int&, int&) { dependant_ran = true; }, read(x), write(y));
    rt.submit(add, 1, read_write(input));
    EXPECT_THROW(rt.wait(), Boom);

    const auto failures = rt.last_failures();
    ASSERT_EQ(failures.size(), 1U);
    EXPECT_EQ(failures[0].codelet, "culprit");
    EXPECT_EQ(failures[0].worker, rt.workers()[0].name);
    EXPECT_THROW(std::rethrow_exception(failures[0].error), Boom);
    EXPECT_FALSE(dependant_ran);
    EXPECT_EQ(value_of(rt, input), 2);
    EXPECT_THROW(value_of(rt, y), Boom);
}

TEST_P(Failure, WaitReportsItOnceAndTheDataUntilItIsOverwritten) {
    const auto x = rt.scalar<int>();
    rt.submit(fail, write(x));
    EXPECT_THROW(rt.wait(), Boom);
    EXPECT_NO_THROW(rt.wait());
    EXPECT_THROW(rt.wait(x), Boom);
    EXPECT_THROW(value_of(rt, x), Boom);

    rt.submit(add, 1, read_write(x));
    EXPECT_THROW(rt.wait(), Boom);
    rt.submit(set, 3, write(x));
    EXPECT_NO_THROW(rt.wait());
    EXPECT_EQ(value_of(rt, x), 3);
}

TEST_P(Failure, AFutureCollectsItWhateverItsType) {
    const auto failed = rt.async([]() -> int { throw 42; });
    const auto dependant = rt.async(nothing, After{failed});
    EXPECT_THROW(dependant.get(), int);
    EXPECT_THROW(failed.wait(), int);
    EXPECT_NO_THROW(rt.wait());
}

TEST_P(Failure, PassesThroughATag) {
    const Tag tag = rt.tag();
    const auto dependant = rt.async(nothing, After{tag});
    rt.submit([] { throw Boom{}; }, Signals{tag});
    EXPECT_THROW(dependant.get(), Boom);
    EXPECT_THROW(tag.wait(), Boom);
}

TEST_P(Failure, SeveralAreAllListed) {
    const Token order = rt.token();
    for (const char* text : {"first", "second"}) rt.submit([text] { throw Boom{text}; }, write(order));
    EXPECT_TRUE(throws<Boom>([&] { rt.wait(); }, {"first"}));
    EXPECT_EQ(rt.last_failures().size(), 2U);
    EXPECT_NO_THROW(rt.wait());
}

template <Mode M>
void expect_failure_in_group(Runtime& rt) {
    auto x = scalar_of(rt, 0);
    reduce_by_sum(rt, x);
    const Access<ScalarLayout<int>, M> access{&x};
    for (int i = 0; i < 40; ++i) {
        if (i == 20) rt.submit(fail, access);
        rt.submit(add, 1, access);
    }
    EXPECT_THROW(value_of(rt, x), Boom);

    rt.submit(set, 0, write(x));
    for (int i = 0; i < 40; ++i) rt.submit(add, 1, access);
    EXPECT_EQ(value_of(rt, x), 40);
    x = {};
    rt.wait();
    EXPECT_EQ(allocated_bytes(rt), 0U);
}

TEST_P(Failure, AmongCommutingTasks) {
    expect_failure_in_group<Mode::commute>(rt);
}

TEST_P(Failure, AmongReducingTasks) {
    expect_failure_in_group<Mode::reduce>(rt);
}

TEST_P(Failure, InAReductionsIdentityOrCombiner) {
    const auto x = scalar_of(rt, 0);
    rt.set_reduction(x, fail, [](int& into, const int& from) { into += from; });
    rt.submit(add, 1, reduce(x));
    EXPECT_THROW(value_of(rt, x), Boom);

    const auto y = scalar_of(rt, 0);
    rt.set_reduction(
        y, [](int& copy) { copy = 0; }, [](int&, const int&) { throw Boom{}; });
    rt.submit(add, 1, reduce(y));
    EXPECT_THROW(value_of(rt, y), Boom);
}

TEST_P(Failure, InACallback) {
    const auto x = rt.scalar<int>();
    const auto task = rt.async(set, 1, write(x), OnDone{[](const std::exception_ptr&) { throw Boom{}; }});
    EXPECT_THROW(task.get(), Boom);
    EXPECT_THROW(value_of(rt, x), Boom);

    rt.submit(set, 2, write(x));
    rt.acquire_async(read(x), [](auto /*guard*/) { throw Boom{}; });
    rt.submit(add, 1, read_write(x));
    EXPECT_THROW(rt.wait(), Boom);
    EXPECT_EQ(value_of(rt, x), 3);
}

TEST_P(Failure, CrossesPartitionsBothWays) {
    const auto v = rt.vector<int>(4);
    const auto halves = v.split(2);
    const auto spoil = [](std::span<int>) { throw Boom{}; };
    rt.submit(fill, 1, write(v));
    rt.submit(spoil, read_write(halves[0]));
    EXPECT_EQ(values_of(rt, halves[1]), (std::vector{1, 1}));
    EXPECT_THROW(values_of(rt, v), Boom);

    rt.submit(fill, 2, write(v));
    EXPECT_EQ(values_of(rt, halves[0]), (std::vector{2, 2}));

    rt.submit(spoil, read_write(v));
    EXPECT_THROW(values_of(rt, halves[1]), Boom);
    for (const auto& half : halves) rt.submit(fill, 3, write(half));
    EXPECT_EQ(values_of(rt, v), std::vector(4, 3));
}

TEST_P(Failure, AnArgumentThatCannotBeCopiedSubmitsNothing) {
    struct Brittle {
        Brittle() = default;
        Brittle(const Brittle& /*other*/) { throw Boom{}; }
    };
    const auto x = scalar_of(rt, 1);
    EXPECT_THROW(rt.submit([](const Brittle&, int& out) { out = 2; }, Brittle{}, write(x)), Boom);
    EXPECT_EQ(value_of(rt, x), 1);
}

TEST_P(Failure, DropsAnAcquireCallbackThatHoldsTheLastBorrowingHandle) {
    int value = 0;
    bool called = false;
    const Tag start = rt.tag();
    {
        const auto x = rt.borrow(value);
        rt.submit(fail, read_write(x), After{start});
        rt.acquire_async(read(x), [x, &called](auto /*guard*/) { called = true; });
    }
    start.signal();
    EXPECT_THROW(rt.wait(), Boom);
    EXPECT_FALSE(called);
}

TEST(Shutdown, PrintsOnlyTheFailuresThatNobodyCollected) {
    const StderrCapture errors;
    {
        Runtime rt{machine(1)};
        EXPECT_THROW(rt.async([] { throw Boom{"noticed"}; }).get(), Boom);
        rt.submit([] { throw Boom{"overlooked"}; }, Name{"culprit"});
    }
    EXPECT_TRUE(errors.contains("overlooked"));
    EXPECT_TRUE(errors.contains("culprit"));
    EXPECT_FALSE(errors.contains("noticed"));
}

TEST(Shutdown, FinishesPendingTasksEvenWhenPaused) {
    int runs = 0;
    {
        Runtime rt{machine(2, 1)};
        const Token order = rt.token();
        rt.pause();
        for (int i = 0; i < 1000; ++i) rt.submit([&] { ++runs; }, read_write(order));
    }
    EXPECT_EQ(runs, 1000);
}

TEST(Poison, ACancelledOverwriteOnADeviceLeavesBorrowedMemoryAlone) {
    for (const bool writes_through : {false, true}) {
        Runtime rt{machine(0, 1)};
        std::vector<int> values(1000, 7);
        const auto data = rt.borrow(std::span{values});
        const auto input = rt.scalar<int>();
        rt.write_through(data, writes_through);
        rt.submit([](int&) { throw std::domain_error{"no input"}; }, write(input));
        rt.submit([](const int& value, std::span<int> all) { std::ranges::fill(all, value); }, read(input),
                  write(data));
        rt.submit(add_to_all, 1, read_write(data));
        EXPECT_THROW(rt.wait(), std::domain_error);
        EXPECT_EQ(values, std::vector(1000, 7));
    }
}

} // namespace
} // namespace yoke::test
