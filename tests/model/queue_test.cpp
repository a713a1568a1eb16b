#include "verdicts.hpp"

#include "sched/injector.hpp"
#include "sched/work_deque.hpp"
#include "support/pool.hpp"
#include "support/priority_queue.hpp"

namespace yoke::model {
namespace {

struct Item {
    Plain contents;
    int times_taken = 0;
};
using Deque = detail::WorkDeque<Item>;

void take(Item* item) {
    if (!item) return;
    expect(item->contents.get() == 1, "an item's contents are stale");
    ++item->times_taken;
}

/// The owner pushes at each '+' and pops at each '-', while each thief steals `steals` times.
void each_item_is_taken_once(std::string_view script, std::size_t thieves, int steals, std::size_t filled = 0) {
    Deque deque;
    std::vector<Item> items(filled + script.size());
    std::size_t pushed = 0;
    const auto push = [&] {
        items[pushed].contents.set(1);
        if (deque.push(&items[pushed])) ++pushed;
    };
    while (pushed < filled) push();

    std::vector<std::function<void()>> threads(thieves, [&] {
        for (int steal = 0; steal < steals; ++steal) take(deque.steal());
    });
    threads.emplace_back([&] {
        for (const char action : script) action == '+' ? push() : take(deque.pop());
    });
    expect(run(threads) == 0, "a thread is blocked");
    while (Item* item = deque.pop()) take(item);
    for (std::size_t index = 0; index < pushed; ++index) {
        expect(items[index].times_taken == 1, "an item was lost, or taken twice");
    }
}

TEST(WorkDeque, TheOwnerAndAThiefNeverShareAnItem) {
    const auto scenario = [] { each_item_is_taken_once("++-+--", 1, 2); };
    EXPECT_TRUE(holds(scenario));
    EXPECT_TRUE(fails_if_weakened_to(acq_rel, scenario));
}

TEST(WorkDeque, AnEmptiedSlotCanBeUsedAgain) {
    const auto scenario = [] { each_item_is_taken_once("+-+-+", 1, 2); };
    EXPECT_TRUE(holds(scenario));
    EXPECT_TRUE(fails_if_weakened_to(relaxed, scenario));
}

TEST(WorkDeque, TwoThievesNeverShareAnItem) {
    EXPECT_TRUE(holds([] { each_item_is_taken_once("++--", 2, 1); }));
}

TEST(WorkDeque, AFullOneWrapsAround) {
    EXPECT_TRUE(holds([] { each_item_is_taken_once("++", 1, 2, Deque::capacity); }));
}

/// Four items pass through two slots.
void each_injected_item_is_taken_once(std::size_t pushers, std::size_t takers) {
    detail::Injector<Item, 2> injector;
    std::array<Item, 4> items;
    std::array<int, 4> times_pushed{};
    const auto take_some = [&] {
        std::array<Item*, 2> batch{};
        for (Item* item : std::span{batch}.first(injector.take_share(batch, 1))) take(item);
    };
    std::vector<std::function<void()>> threads(takers, take_some);
    for (std::size_t first = 0; first < pushers; ++first) {
        threads.emplace_back([&, first] {
            for (std::size_t index = first; index < items.size(); index += pushers) {
                items.at(index).contents.set(1);
                if (injector.push(&items.at(index))) ++times_pushed.at(index);
            }
        });
    }
    expect(run(threads) == 0, "a thread is blocked");
    take_some();
    expect(std::ranges::equal(items, times_pushed, {}, &Item::times_taken), "an item was lost, or taken twice");
}

TEST(Injector, TwoTakersNeverShareAnItem) {
    const auto scenario = [] { each_injected_item_is_taken_once(1, 2); };
    EXPECT_TRUE(holds(scenario, quick_bound(4)));
    EXPECT_TRUE(fails_if_weakened_to(relaxed, scenario));
}

TEST(Injector, TwoPushersNeverShareASlot) {
    EXPECT_TRUE(holds([] { each_injected_item_is_taken_once(2, 1); }, quick_bound(3)));
}

TEST(SharedPriorityQueue, AThreadThatHasPushedFindsAnItem) {
    EXPECT_TRUE(holds([] {
        detail::SharedPriorityQueue<Item*> queue;
        std::array<Item, 2> items;
        const auto push_and_pop = [&](Item& item) {
            item.contents.set(1);
            queue.push(&item, 0);
            take(queue.pop());
        };
        expect(run({[&] { push_and_pop(items[0]); }, [&] { push_and_pop(items[1]); }}) == 0, "a thread is blocked");
        for (const Item& item : items) expect(item.times_taken == 1, "an item was left, or taken twice");
    }));
}

void increments_are_not_lost() {
    detail::SpinLock lock;
    Plain count;
    int entries = 0;
    const auto increment = [&] {
        if (!lock.try_lock()) lock.lock();
        count.set(count.get() + 1);
        expect(count.get() == ++entries, "an increment was lost");
        lock.unlock();
    };
    expect(run({increment, increment}) == 0, "the lock was never freed");
}

TEST(SpinLock, ItExcludesAndPublishes) {
    EXPECT_TRUE(holds(increments_are_not_lost));
    EXPECT_TRUE(fails_if_weakened_to(relaxed, increments_are_not_lost));
}

/// One thread frees more objects than it keeps, and two others take some.
void objects_pass_between_threads() {
    using Pool = detail::Pool<int>;
    constexpr std::size_t more_than_a_cache = 257;
    Pool pool;
    std::array<Pool::Cache, 3> caches{Pool::Cache{pool}, Pool::Cache{pool}, Pool::Cache{pool}};
    std::array<int, more_than_a_cache> used{};
    used.fill(1);
    Plain last_use;
    const auto give = [&] {
        last_use.set(1);
        for (int& object : used) caches[0].give(object);
    };
    const auto take_from = [&](Pool::Cache& cache) {
        const int state = std::exchange(cache.take(), 2);
        expect(state != 2, "two threads have one object");
        expect(state == 0 || last_use.get() == 1, "an object was reused before its last use");
    };
    expect(run({give, [&] { take_from(caches[1]); }, [&] { take_from(caches[2]); }}) == 0, "a thread is blocked");
}

TEST(Pool, ObjectsPassBetweenThreads) {
    EXPECT_TRUE(holds(objects_pass_between_threads, quick_bound(3)));
    EXPECT_TRUE(fails_if_weakened_to(relaxed, objects_pass_between_threads));
}

} // namespace
} // namespace yoke::model
