#include "verdicts.hpp"

#include "graph/commute_lock.hpp"
#include "graph/graph.hpp"

namespace yoke::model {
namespace {

using detail::Graph;
using detail::TaskRef;

/// Two tasks end while a third is being connected to them. Any of the three threads may find it ready.
void a_task_sees_what_its_predecessors_did() {
    detail::TaskPools pools;
    std::array<Graph, 3> graphs{Graph{pools}, Graph{pools}, Graph{pools}};
    Graph& submitter = graphs[2];
    const std::array earlier{TaskRef::to(submitter.create_join()), TaskRef::to(submitter.create_join())};
    std::array<Plain, 3> writes; // by each thread
    int runs = 0;

    const auto run_if_ready = [&](Graph& graph) {
        if (!graph.take_ready()) return;
        ++runs;
        for (const Plain& write : writes) expect(write.get() == 1, "a task ran on stale data");
    };
    const auto end = [&](std::size_t index) {
        writes.at(index).set(1);
        graphs.at(index).release(*earlier.at(index).task);
        run_if_ready(graphs.at(index));
    };
    const auto submit = [&] {
        detail::Task& task = submitter.create_join();
        for (const TaskRef predecessor : earlier) submitter.connect(predecessor, task);
        writes[2].set(1);
        submitter.seal(task);
        run_if_ready(submitter);
    };
    expect(run({submit, [&] { end(0); }, [&] { end(1); }}) == 0, "a thread is blocked");
    expect(runs == 1, "a task was lost, or ran twice");
}

TEST(Graph, ATaskRunsOnceAndSeesWhatItsPredecessorsDid) {
    EXPECT_TRUE(holds(a_task_sees_what_its_predecessors_did));
    EXPECT_TRUE(fails_if_weakened_to(relaxed, a_task_sees_what_its_predecessors_did));
}

/// Each thread brings a task, and runs those that the lock hands it.
void commuting_tasks_take_turns() {
    detail::CommuteLock lock;
    std::array<detail::Task, 3> tasks{};
    Plain total;
    Atomic<bool> is_inside;
    int runs = 0;
    const auto bring = [&](detail::Task* task) {
        if (!lock.enter(*task)) return;
        for (; task; task = lock.leave()) {
            expect(task->edges++ == 0, "a task ran twice");
            expect(total.get() == runs, "a task ran on stale data");
            expect(!is_inside.exchange(true, relaxed), "two tasks ran at once");
            total.set(++runs);
            is_inside.store(false, relaxed);
        }
    };
    run({[&] { bring(tasks.data()); }, [&] { bring(&tasks[1]); }, [&] { bring(&tasks[2]); }});
    expect(runs == 3, "a task was lost");
}

TEST(CommuteLock, TasksTakeTurns) {
    EXPECT_TRUE(holds(commuting_tasks_take_turns));
    EXPECT_TRUE(fails_if_weakened_to(relaxed, commuting_tasks_take_turns));
}

} // namespace
} // namespace yoke::model
