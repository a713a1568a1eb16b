#include "verdicts.hpp"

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

} // namespace
} // namespace yoke::model
