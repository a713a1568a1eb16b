#include "support/helpers.hpp"

#include <yoke/scheduler.hpp>

#include <gmock/gmock.h>

#include <atomic>
#include <numeric>
#include <random>

namespace yoke::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Replay : Anywhere {};
INSTANTIATE_TEST_SUITE_P(On, Replay, testing::Bool(), Anywhere::name);

TEST_P(Replay, RunsNothingUntilReplayedAndThenKeepsItsPlace) {
    int value = 1;
    const auto data = rt.borrow(value);
    const Recording step = rt.record([&] {
        rt.submit([](int& x) { x *= 2; }, read_write(data));
        rt.submit([](int& x) { x += 1; }, commute(data));
    });
    rt.wait();
    EXPECT_EQ(value, 1);

    rt.replay(step);
    rt.submit([](int& x) { x *= 10; }, read_write(data));
    rt.replay(step);
    rt.replay(step);
    rt.wait();
    EXPECT_EQ(value, 123);
    const auto tasks = rt.statistics().tasks;
    EXPECT_EQ(std::reduce(tasks.begin(), tasks.end()), 7);
}

TEST_P(Replay, EachReplayHasTheParameterOfItsCall) {
    std::array<int, 4> digits{};
    const auto data = rt.borrow(std::span{digits});
    const Parameter<std::size_t> place;
    const Parameter<int> digit{9};
    const auto put = [](std::span<int> x, std::size_t at, int value) { x[at] = value; };
    const Recording step = rt.record([&] { rt.submit(put, read_write(data), place, digit); });
    rt.pause();
    for (const std::size_t index : {0U, 1U, 2U}) {
        place.set(index);
        digit.set(static_cast<int>(index) + 5);
        rt.replay(step);
    }
    place.set(3);
    rt.submit(put, read_write(data), place, digit);
    digit.set(0);
    rt.resume();
    rt.wait();
    EXPECT_THAT(digits, ElementsAre(5, 6, 7, 7));
}

TEST_P(Replay, MovesBetweenChildrenParentsAndReductions) {
    std::vector<int> values(8, 1);
    int total = 0;
    const auto whole = rt.borrow(std::span{values});
    const auto sum = rt.borrow(total);
    rt.set_reduction(
        sum, [](int& x) { x = 0; }, [](int& into, const int& from) { into += from; });
    const Recording step = rt.record([&] {
        const auto spare = rt.vector<int>(4);
        for (const auto& half : whole.split(2)) {
            rt.submit(
                [](std::span<int> x, std::span<int> room, int& s) {
                    std::ranges::copy(x, room.begin());
                    s += std::reduce(room.begin(), room.end());
                    ++x[0];
                },
                read_write(half), scratch(spare), reduce(sum));
        }
        const auto copied = rt.scalar<int>();
        rt.copy(sum, copied);
        rt.submit([](std::span<int> x, const int& s) { x[1] = s; }, read_write(whole), read(copied));
    });
    for (int round = 0; round < 3; ++round) rt.replay(step);
    rt.wait();
    EXPECT_EQ(total, 8 + 17 + 36);
    EXPECT_THAT(values, ElementsAre(4, 61, 1, 1, 4, 1, 1, 1));
}

TEST_P(Replay, AFailurePoisonsAndTheRecordingStaysUsable) {
    const auto first = rt.scalar<int>();
    const auto second = rt.scalar<int>();
    const Parameter<int> input{-1};
    const Recording step = rt.record([&] {
        rt.submit([](int& x, int value) { x = value >= 0 ? value : throw std::domain_error{"negative"}; }, write(first),
                  input);
        rt.submit([](const int& x, int& y) { y = x + 1; }, read(first), write(second));
    });
    for (int round = 0; round < 2; ++round) {
        rt.replay(step);
        EXPECT_THROW(rt.wait(), std::domain_error);
        EXPECT_THROW(static_cast<void>(rt.acquire(read(second))), std::domain_error);
    }
    input.set(4);
    rt.replay(step);
    EXPECT_EQ(*rt.acquire(read(second)), 5);
}

TEST_P(Replay, BorrowedMemoryIsCurrentOnceTheRecordingIsGone) {
    int value = 0;
    {
        const Recording step = rt.record([&] { rt.submit([](int& x) { ++x; }, read_write(rt.borrow(value))); });
        for (int round = 0; round < 1000; ++round) rt.replay(step);
    }
    EXPECT_EQ(value, 1000);
}

TEST_P(Replay, IsRefusedWholeIfALateTaskWouldReadNothing) {
    const auto v = rt.vector<int>(4);
    const auto halves = v.split(2);
    int runs = 0;
    const Recording step = rt.record([&] {
        rt.submit([&](std::span<int> half) { fill(++runs, half); }, write(halves[0]));
        rt.submit(add_to_all, 1, read_write(v));
    });
    EXPECT_TRUE(throws<UsageError>([&] { rt.replay(step); }, {"never been written"}));
    rt.wait();
    EXPECT_EQ(runs, 0);

    rt.submit(fill, 5, write(halves[1]));
    rt.replay(step);
    EXPECT_THAT(values_of(rt, v), ElementsAre(2, 2, 6, 6));
}

TEST(Recording, RefusesWhatCannotBeRepeatedAndStaysUsable) {
    Runtime rt{machine(1)};
    int value = 0;
    const auto data = rt.borrow(value);
    const auto refused = ThrowsMessage<UsageError>(HasSubstr("cannot be recorded"));
    const Recording nothing = rt.record([] {});
    const Recording step = rt.record([&] {
        EXPECT_THAT([&] { rt.wait(); }, refused);
        EXPECT_THAT([&] { rt.wait(data); }, refused);
        EXPECT_THAT([&] { static_cast<void>(rt.acquire(read(data))); }, refused);
        EXPECT_THAT([&] { rt.invalidate(data); }, refused);
        EXPECT_THAT([&] { rt.replay(nothing); }, refused);
        EXPECT_THAT([&] { static_cast<void>(rt.async([] {})); }, refused);
        EXPECT_THAT([&] { rt.submit([](const std::string&) {}, std::string{"text"}); }, refused);
        EXPECT_THROW(static_cast<void>(rt.record([] {})), UsageError);
        rt.submit([](int& x) { ++x; }, read_write(data));
    });
    EXPECT_THROW(rt.replay(Recording{}), UsageError);
    EXPECT_THROW(Runtime{machine(1)}.replay(step), UsageError);
    const Recording unwritten = rt.record([&] { rt.submit([](const int&) {}, read(rt.scalar<int>())); });
    EXPECT_THAT([&] { rt.replay(unwritten); }, ThrowsMessage<UsageError>(HasSubstr("never been written")));
    rt.replay(nothing);
    rt.replay(step);
    rt.wait();
    EXPECT_EQ(value, 1);
}

TEST(Recording, AnExceptionDropsItAndItMayOutliveTheRuntime) {
    const auto captured = std::make_shared<int>();
    Recording kept;
    {
        Runtime rt{machine(1)};
        const auto submit = [&] { rt.submit([captured] { ++*captured; }); };
        EXPECT_THROW(static_cast<void>(rt.record([&] {
                         submit();
                         throw std::domain_error{"enough"};
                     })),
                     std::domain_error);
        EXPECT_EQ(captured.use_count(), 1);
        kept = rt.record(submit);
        rt.replay(kept);
    }
    kept = {};
    EXPECT_EQ(*captured, 1);
    EXPECT_EQ(captured.use_count(), 1);
}

/// Random tasks on a few cells, replayed among ordinary ones, beside the same calls made in order.
void check_random_replays(const Config& config, bool pins, unsigned seed) {
    struct Call {
        std::size_t a, b, target;
        bool overwrites;
        WorkerId worker;
    };
    Runtime rt{config};
    std::mt19937 random{seed};
    std::array<std::array<unsigned, 16>, 12> cells{};
    std::array<unsigned, cells.size()> expected{};
    std::vector<Scalar<unsigned>> handles;
    for (auto& cell : cells) handles.push_back(rt.borrow(cell[0]));

    const auto draw = [&](std::size_t count) {
        std::vector<Call> calls(count);
        for (Call& call : calls) {
            call = {random() % cells.size(), random() % 2, random() % cells.size(), random() % 4 == 0,
                    static_cast<WorkerId>(random() % rt.workers().size())};
        }
        return calls;
    };
    const auto body = [](const unsigned& a, const unsigned& b, unsigned& target, bool overwrites, unsigned salt) {
        target = (overwrites ? 0 : 31 * target) + 7 * a + b + salt;
    };
    const Parameter<unsigned> salt;
    const auto submit = [&](const std::vector<Call>& calls) {
        for (const Call& call : calls) {
            const auto with = [&](auto target) {
                const CanExecute where{
                    [&](const WorkerInfo& worker, std::size_t) { return !pins || worker.id == call.worker; }};
                rt.submit(body, read(handles[call.a]), read(handles[call.b]), target, call.overwrites, salt, where,
                          Flops{seed % 2 * 1e9});
            };
            call.overwrites ? with(write(handles[call.target])) : with(read_write(handles[call.target]));
        }
    };
    const auto imitate = [&](const std::vector<Call>& calls) {
        for (const Call& c : calls) body(expected[c.a], expected[c.b], expected[c.target], c.overwrites, salt.get());
    };

    const std::array stretches{draw(40), draw(3)};
    const std::array recordings{rt.record([&] { submit(stretches[0]); }), rt.record([&] { submit(stretches[1]); })};
    for (unsigned round = 0; round < 30; ++round) {
        salt.set(round);
        const std::size_t which = random() % 2;
        rt.replay(recordings[which]);
        imitate(stretches[which]);
        const std::vector<Call> between = draw(random() % 3);
        submit(between);
        imitate(between);
    }
    rt.wait();
    for (std::size_t index = 0; index < cells.size(); ++index)
        EXPECT_EQ(cells[index][0], expected[index]) << "seed " << seed;
}

TEST(Recording, RandomReplaysMatchTheSequentialResult) {
    unsigned seed = 0;
    for (const std::string& policy : policy_names()) {
        for (Config config : {machine(3), machine(0, 1), machine(2, 2)}) {
            config.scheduler = policy;
            if (++seed % 4 == 0) config.device_memory = 2048;
            check_random_replays(config, false, seed);
            check_random_replays(config, true, seed + 1);
        }
    }
}

} // namespace
} // namespace yoke::test
