#include "support/stderr_capture.hpp"
#include "support/trace_file.hpp"
#include "world.hpp"

#include <unistd.h>

namespace yoke::test {
namespace {

struct RankTraces : testing::Test {
    RankTraces() {
        std::filesystem::create_directory(folder);
        config.trace = folder / "run.json";
    }
    RankTraces(const RankTraces&) = delete;
    RankTraces& operator=(const RankTraces&) = delete;
    ~RankTraces() override {
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank() == 0) std::filesystem::remove_all(folder);
    }

    [[nodiscard]] std::size_t files() const {
        MPI_Barrier(MPI_COMM_WORLD);
        return static_cast<std::size_t>(std::distance(std::filesystem::directory_iterator{folder}, {}));
    }

    const std::filesystem::path folder =
        std::filesystem::temp_directory_path() /
        (std::string{"yoke "} + testing::UnitTest::GetInstance()->current_test_info()->name() +
         std::to_string(World::total(static_cast<unsigned>(getpid()))));
    const std::size_t ranks = World::total(1);
    Config config = machine(1);
};

TEST_F(RankTraces, MergeIntoOneTimelineWhereEachReceiveFollowsItsSend) {
    {
        // Runtimes that start at different times must still agree.
        std::this_thread::sleep_for(std::chrono::milliseconds{10 * world_rank()});
        Runtime rt{config};
        mpi::Cluster cluster{rt, MPI_COMM_WORLD, {.fan_out = 1}};
        for (const std::size_t count : {1, many}) {
            const auto values = cluster.vector<int>(count, 0);
            cluster.submit(fill, 1, write(values));
            for (int rank = 1; rank < cluster.size(); ++rank) cluster.submit(nothing, read(values), mpi::OnRank{rank});
            cluster.submit(add_to_all, 1, read_write(values), mpi::OnRank{cluster.size() - 1});
        }
    }
    ASSERT_EQ(files(), 1);
    const TraceFile trace{config.trace};
    EXPECT_EQ(trace.all("run").size(), ranks);
    EXPECT_EQ(trace.all("task").size(), 2 * (ranks + 1));
    std::map<double, TraceEvent> sends;
    for (const TraceEvent& send : trace.all("send")) {
        for (const double number : send.numbers.at("messages")) EXPECT_TRUE(sends.emplace(number, send).second);
    }
    EXPECT_GE(sends.size(), 2 * (ranks - 1));
    EXPECT_EQ(trace.all("receive").size(), sends.size());
    for (const TraceEvent& receive : trace.all("receive")) {
        const TraceEvent& send = sends.at(receive.number("messages"));
        EXPECT_EQ(receive.number("peers"), send.rank);
        EXPECT_EQ(receive.number("bytes"), send.number("bytes"));
        EXPECT_GE(receive.start, send.start);
    }
}

TEST_F(RankTraces, ARankWithoutATraceIsNamed) {
    const std::string path = config.trace;
    const bool is_left_out = world_rank() == 0 && ranks > 1;
    if (is_left_out) config.trace.clear();
    const StderrCapture errors;
    { const World world{{}, config}; }
    EXPECT_EQ(errors.contains("rank 0 is missing from " + path), is_left_out);
    ASSERT_EQ(files(), 1);
    EXPECT_EQ(TraceFile{path}.all("run").size(), std::max<std::size_t>(ranks - 1, 1));
}

TEST_F(RankTraces, TasksAfterTheClusterGoIntoAFileForEachRank) {
    {
        Runtime rt{config};
        { const mpi::Cluster cluster{rt}; }
        rt.submit(nothing, Name{"late"});
    }
    EXPECT_EQ(files(), ranks + 1);
    EXPECT_EQ(TraceFile{folder / ("run.rank" + std::to_string(world_rank()) + ".json")}.all("task").size(), 1);
}

TEST_F(RankTraces, AFileThatCannotBeWrittenLeavesOneForEachRank) {
    const StderrCapture errors;
    {
        const World world{{}, config};
        if (world.rank() == 0) std::filesystem::create_directory(config.trace);
    }
    EXPECT_EQ(errors.contains("the trace was not written"), world_rank() == 0);
    EXPECT_EQ(TraceFile{folder / ("run.rank" + std::to_string(world_rank()) + ".json")}.all("run").size(), 1);
}

} // namespace
} // namespace yoke::test
