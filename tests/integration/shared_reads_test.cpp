// Tasks that read the same long list of handles, and so share their edges.

#include "support/helpers.hpp"

#include <random>

namespace yoke::test {
namespace {

using LongLists = Anywhere;
INSTANTIATE_TEST_SUITE_P(On, LongLists, testing::Bool(), Anywhere::name);

constexpr std::size_t list_length = 12;

std::vector<Scalar<int>> zeros(Runtime& rt) {
    std::vector<Scalar<int>> list;
    for (std::size_t i = 0; i < list_length; ++i) rt.submit(set, 0, write(list.emplace_back(rt.scalar<int>())));
    return list;
}

constexpr auto mix = [](int& out, auto inputs) {
    int total = 3 * out + 1;
    for (const int input : inputs) total += input;
    out = total % 10'007;
};

TEST_P(LongLists, GiveTheSequentialResultAmongWritersOfTheirMembers) {
    const std::array lists{zeros(rt), zeros(rt)};
    std::array<std::array<int, list_length>, 2> expected{};
    std::minstd_rand random;
    for (int burst = 0; burst < 400; ++burst) {
        if (burst % 40 == 0) rt.pause();
        const std::size_t from = random() % 2;
        for (auto tasks = random() % 8; tasks > 0; --tasks) {
            const std::size_t to = random() % 6 == 0 ? from : 1 - from;
            const std::size_t index = random() % list_length;
            rt.submit(mix, read_write(lists[to][index]), read(lists[from]));
            mix(expected[to][index], expected[from]);
        }
        if (burst % 3 == 0) {
            rt.submit(add, burst, commute(lists[from].back()));
            expected[from].back() += burst;
        }
        if (burst % 40 == 20) rt.resume();
    }
    for (std::size_t index = 0; index < 2 * list_length; ++index)
        EXPECT_EQ(value_of(rt, lists[index % 2][index / 2]), expected[index % 2][index / 2]);
}

TEST_P(LongLists, OfChildrenSeeAWriteToTheParent) {
    const auto whole = rt.vector<int>(list_length);
    const auto blocks = whole.split(list_length);
    const auto totals = zeros(rt);
    const auto add_up = [](int& out, auto inputs) {
        for (const std::span<const int> block : inputs) out += sum(block);
    };
    rt.pause();
    for (std::size_t i = 0; i < list_length; ++i) {
        if (i % 4 == 0) rt.submit(fill, static_cast<int>(i), write(whole));
        rt.submit(add_up, read_write(totals[i]), read(blocks));
    }
    rt.resume();
    for (std::size_t i = 0; i < list_length; ++i) EXPECT_EQ(value_of(rt, totals[i]), list_length * (i - i % 4));
}

TEST_P(LongLists, AreCheckedAgainAfterAMemberIsInvalidated) {
    const auto list = zeros(rt);
    const auto outputs = zeros(rt);
    rt.pause();
    for (const auto& out : outputs) rt.submit(mix, read_write(out), read(list));
    EXPECT_THROW(rt.submit(mix, read_write(rt.scalar<int>()), read(list)), UsageError);
    rt.invalidate(list[5]);
    EXPECT_THROW(rt.submit(mix, read_write(outputs[0]), read(list)), UsageError);
    rt.resume();
    for (const auto& out : outputs) EXPECT_EQ(value_of(rt, out), 1);
}

TEST(LongListsOnThreads, MayEachBeWrittenByTheReadersOfTheOther) {
    constexpr int tasks = 20'000;
    Runtime rt{machine(2)};
    const std::array lists{zeros(rt), zeros(rt)};
    const auto submit_from = [&](std::size_t from) {
        for (int i = 0; i < tasks; ++i)
            rt.submit([](int& out, auto /*inputs*/) { ++out; }, read_write(lists[1 - from][0]), read(lists[from]));
    };
    {
        const std::jthread other{submit_from, 0};
        submit_from(1);
    }
    for (const auto& list : lists) EXPECT_EQ(value_of(rt, list[0]), tasks);
}

} // namespace
} // namespace yoke::test
