// The checker must allow what the C++ memory model allows, and no more, in the classic small cases.

#include "verdicts.hpp"

namespace yoke::model {
namespace {

bool is_possible(const std::function<bool()>& outcome) {
    return !check([&] { expect(!outcome(), "it happened"); }).failure.empty();
}

/// Each of two threads stores, fences and loads what the other stores.
bool both_miss(std::memory_order store_order, std::memory_order fence_order, std::memory_order load_order) {
    return is_possible([&] {
        std::array<Atomic<int>, 2> flags;
        int seen = 0;
        const auto side = [&](std::size_t own) {
            flags.at(own).store(1, store_order);
            detail::std::atomic_thread_fence(fence_order);
            seen |= flags.at(1 - own).load(load_order);
        };
        run({[&] { side(0); }, [&] { side(1); }});
        return seen == 0;
    });
}

bool flag_outruns_data(std::memory_order store_order, std::memory_order load_order) {
    return is_possible([&] {
        Plain data;
        Atomic<bool> flag;
        bool is_stale = false;
        run({[&] {
                 data.set(1);
                 flag.store(true, store_order);
             },
             [&] { is_stale = flag.load(load_order) && data.get() == 0; }});
        return is_stale;
    });
}

bool readers_disagree(std::memory_order load_order) {
    return is_possible([&] {
        std::array<Atomic<bool>, 2> flags;
        int saw_own_first = 0;
        const auto reader = [&](std::size_t own) {
            if (flags.at(own).load(load_order) && !flags.at(1 - own).load(load_order)) ++saw_own_first;
        };
        run({[&] { flags[0] = true; }, [&] { flags[1] = true; }, [&] { reader(0); }, [&] { reader(1); }});
        return saw_own_first == 2;
    });
}

TEST(Checker, ALoadMayPassAnEarlierStore) {
    EXPECT_TRUE(both_miss(release, acq_rel, acquire));
    EXPECT_TRUE(both_miss(seq_cst, relaxed, acquire));
    EXPECT_TRUE(both_miss(release, relaxed, seq_cst));
    EXPECT_FALSE(both_miss(seq_cst, relaxed, seq_cst));
    EXPECT_FALSE(both_miss(relaxed, seq_cst, relaxed));
}

TEST(Checker, PublishingTakesBothReleaseAndAcquire) {
    EXPECT_TRUE(flag_outruns_data(relaxed, seq_cst));
    EXPECT_TRUE(flag_outruns_data(seq_cst, relaxed));
    EXPECT_FALSE(flag_outruns_data(release, acquire));
}

TEST(Checker, OnlySequentialConsistencyMakesReadersAgree) {
    EXPECT_TRUE(readers_disagree(acquire));
    EXPECT_FALSE(readers_disagree(seq_cst));
}

} // namespace
} // namespace yoke::model
