// Dependency inference, and the queues that ready tasks go to.

#include "graph/access_history.hpp"
#include "sched/injector.hpp"
#include "sched/work_deque.hpp"

#include <gtest/gtest.h>

#include <random>
#include <thread>

namespace yoke::detail {
namespace {

using Tasks = std::vector<Task*>;

constexpr TaskType empty_type{{}, 0, 1, [](void* /*to*/, void* /*from*/) {}, nullptr, false};

bool conflict(Mode a, Mode b) {
    return a != b || a == Mode::write || a == Mode::read_write;
}

struct Dependencies : testing::Test {
    /// Submits a task that uses the handles of these numbers.
    Task* submit(Mode mode, std::initializer_list<std::size_t> handles = {0}) {
        Task& task = graph.create(Role::body, empty_type, nullptr, {});
        for (const std::size_t handle : handles) histories.at(handle).add(graph, task, mode);
        graph.seal(task);
        return &task;
    }

    Tasks submit_many(Mode mode, std::size_t count) {
        Tasks tasks(count);
        for (Task*& task : tasks) task = submit(mode);
        return tasks;
    }

    /// Finishes `tasks` and any joins behind them, and returns what has become ready.
    Tasks finish(const Tasks& tasks = {}) {
        const auto end = [this](Task* task) {
            graph.release(*task);
            graph.recycle(*task);
        };
        std::ranges::for_each(tasks, end);
        Tasks ready;
        while (Task* task = graph.take_ready()) task->role == Role::step ? end(task) : ready.push_back(task);
        return ready;
    }

    TaskPools pools;
    Graph graph{pools};
    std::array<AccessHistory, 2> histories;
};

TEST_F(Dependencies, OnlyLikeSharedModesRunTogether) {
    const std::array modes{Mode::read, Mode::write, Mode::read_write, Mode::commute, Mode::reduce};
    for (const Mode earlier : modes) {
        for (const Mode later : modes) {
            Task* first = submit(earlier);
            EXPECT_EQ(histories[0].is_clear(later), !conflict(earlier, later));
            Task* second = submit(later);
            if (conflict(earlier, later)) {
                ASSERT_EQ(finish(), Tasks{first});
                ASSERT_EQ(finish({first}), Tasks{second});
                finish({second});
            } else {
                ASSERT_EQ(finish(), (Tasks{first, second}));
                finish({first, second});
            }
        }
    }
    EXPECT_EQ(graph.done(), graph.created());
}

TEST_F(Dependencies, SharedHandlesMakeOneEdgeAndNoneToItself) {
    Task* first = submit(Mode::write, {0, 1, 0});
    Task* second = submit(Mode::read, {0, 1, 1});
    EXPECT_EQ(first->successor_count, 1U);
    EXPECT_EQ(finish(), Tasks{first});
    EXPECT_EQ(finish({first}), Tasks{second});
}

TEST_F(Dependencies, AJoinStandsBetweenTwoGroups) {
    Tasks readers = submit_many(Mode::read, 20);
    const Tasks commuters = submit_many(Mode::commute, 20);
    EXPECT_EQ(graph.created(), 41U);
    for (const Task* reader : readers) EXPECT_EQ(reader->successor_count, 1U);
    ASSERT_EQ(finish(), readers);
    Task* last = readers.back();
    readers.pop_back();
    EXPECT_EQ(finish(readers), Tasks{});
    EXPECT_EQ(finish({last}), commuters);
}

TEST_F(Dependencies, AnyNumberOfSuccessorsIsReleasedInOrder) {
    for (const std::size_t count : {1U, 3U, 4U, 10U, 11U, 17U, 1000U}) {
        Task* writer = submit(Mode::write);
        const Tasks readers = submit_many(Mode::read, count);
        ASSERT_EQ(finish(), Tasks{writer});
        EXPECT_EQ(Graph::descendants(*writer), readers);
        ASSERT_EQ(finish({writer}), readers);
        finish(readers);
    }
}

TEST_F(Dependencies, ARecycledBlockIsNotTakenForItsEarlierTask) {
    Task* writer = submit(Mode::write);
    finish(finish());
    Task* unrelated = submit(Mode::write, {1});
    ASSERT_EQ(unrelated, writer);
    Task* reader = submit(Mode::read);
    EXPECT_EQ(finish(), (Tasks{unrelated, reader}));
}

TEST(Injector, GivesEachTakerItsShareOfTheOldestAndReusesTheirSlots) {
    Injector<int, 8> injector;
    std::array<int, 11> items{};
    for (int& item : std::span{items}.first(8)) ASSERT_TRUE(injector.push(&item));
    EXPECT_FALSE(injector.push(&items[8]));

    std::array<int*, 16> batch{};
    ASSERT_EQ(injector.take_share(batch, 3), 3);
    EXPECT_EQ(batch[2], &items[2]);
    for (int& item : std::span{items}.last(3)) ASSERT_TRUE(injector.push(&item));
    ASSERT_EQ(injector.take_share(batch, 1), 8);
    for (std::size_t index = 0; index < 8; ++index) EXPECT_EQ(batch[index], &items[3 + index]);
    EXPECT_EQ(injector.take_share(batch, 1), 0);
}

TEST(WorkDeque, PopsTheNewestAndGivesThievesTheOldest) {
    WorkDeque<int> deque;
    std::vector<int> items(WorkDeque<int>::capacity);
    for (int& item : items) ASSERT_TRUE(deque.push(&item));
    EXPECT_FALSE(deque.push(items.data()));
    EXPECT_EQ(deque.steal(), &items.front());
    for (std::size_t index = items.size() - 1; index > 0; --index) ASSERT_EQ(deque.pop(), &items[index]);
    EXPECT_EQ(deque.pop(), nullptr);
    EXPECT_EQ(deque.steal(), nullptr);
}

TEST(WorkDeque, HandsEachItemOutOnceAmongThieves) {
    WorkDeque<int> deque;
    std::vector<int> times_taken(200'000);
    const auto take = [](int* item) { return item && ++*item > 0; };
    {
        std::array<std::jthread, 3> thieves;
        for (std::jthread& thief : thieves) {
            thief = std::jthread{[&](const std::stop_token& stop) {
                while (!stop.stop_requested()) take(deque.steal());
            }};
        }
        std::minstd_rand random;
        for (int& item : times_taken) {
            while (!deque.push(&item)) take(deque.pop());
            // The deque stays nearly empty, where the owner and the thieves want the same item.
            if (random() % 2 == 0) take(deque.pop());
        }
        while (take(deque.pop())) {
        }
    }
    EXPECT_EQ(std::ranges::count(times_taken, 1), std::ssize(times_taken));
}

} // namespace
} // namespace yoke::detail
