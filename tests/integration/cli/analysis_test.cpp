// The report's figures, on traces small enough to work out by hand.

#include "support.hpp"

#include "text.hpp"
#include "trace/reader.hpp"

#include <numeric>

namespace yoke::test {
namespace {

using cli::Idle;
using cli::Limit;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr double us = 1e3;

using Figures = InFolder;

TEST_F(Figures, OfADiamond) {
    const auto run = analyse(Sketch{}
                                 .rank(2)
                                 .task("first", 0, 0, 1, 101)
                                 .task("short", 0, 1, 102, 202, R"(,"after":[0])")
                                 .task("long", 1, 2, 105, 405, R"(,"after":[0])")
                                 .node("join", 3, 405, 405, R"(,"after":[1,2])")
                                 .task("last", 1, 3, 406, 506, R"(,"after":[3])"));
    EXPECT_EQ(run.duration(), 506 * us);
    EXPECT_EQ(run.path.length, 500 * us);
    EXPECT_THAT(run.path.tasks, ElementsAre(0, 2, 4));
    EXPECT_EQ(run.totals.area_bound(), 300 * us);
    EXPECT_EQ(run.breakdown.tasks.total(), 500 * us);
    EXPECT_EQ(run.breakdown.overhead, 6 * us);

    const auto& first = run.idle.workers[0].totals;
    EXPECT_EQ(first[Idle::runtime], 2 * us);
    EXPECT_EQ(first[Idle::dependencies], 203 * us);
    EXPECT_EQ(first[Idle::last_tasks], 101 * us);
    EXPECT_EQ(judge(run).sentence, "The run was limited by its dependencies: a chain of 3 tasks, each waiting for the "
                                   "one before, takes 99% of the time.");
}

TEST_F(Figures, CountKernelsThatOverlapOnce) {
    const auto run =
        analyse(Sketch{}.rank(4, 1).task("a", 4, 0, 0, 60).task("a", 4, 0, 10, 70).task("b", 4, 0, 60, 100));
    EXPECT_EQ(run.totals.area_bound(), 100 * us);
    EXPECT_EQ(judge(run).limit, Limit::work);
    EXPECT_THAT(judge(run).sentence, HasSubstr("sim 0 was busy for 100% of the time, chiefly with “a”"));
    EXPECT_THAT(judge(run).advice, HasSubstr("No task ran on a cpu worker"));
}

TEST_F(Figures, DoNotBlameAKernelThatOthersStretched) {
    Sketch sketch;
    sketch.rank(0, 1).task("small", 0, 0, 0, 10);
    sketch.task("small", 0, 0, 10, 310, R"(,"after":[0])").task("small", 0, 0, 10, 310);
    for (int task = 0; task < 3; ++task) sketch.task("big", 0, 0, 10 + 100 * task, 110 + 100 * task);
    const auto run = analyse(sketch);
    EXPECT_EQ(run.path.length, 100 * us);
    EXPECT_THAT(judge(run).sentence, HasSubstr("chiefly with “big”"));
}

TEST_F(Figures, BlameALinkThatNeverRestsThoughKernelsFillMostOfTheRun) {
    Sketch sketch;
    sketch.rank(0, 1);
    for (int block = 0; block < 10; ++block) {
        sketch.handle(500).copy(0, 1, block, 100 * block, 100 * block + 100);
        sketch.task("use", 0, 0, 100 * block + 100, 100 * block + 180,
                    R"(,"modes":"r","data":[)" + std::to_string(block) + "]");
    }
    const auto run = analyse(sketch);
    EXPECT_EQ(run.breakdown.copies, 1000 * us);
    EXPECT_EQ(run.idle.workers[0].totals[Idle::copies], 280 * us);
    EXPECT_EQ(judge(run).limit, Limit::copies);
}

TEST_F(Figures, TellDataThatComesBackFromDataThatIsNew) {
    Sketch sketch;
    sketch.rank(0, 1).handle(500).handle(500);
    for (int turn = 0; turn < 4; ++turn) {
        if (turn > 0) sketch.eviction(1, 1 - turn % 2, 100 * turn);
        sketch.copy(0, 1, turn % 2, 100 * turn, 100 * turn + 90);
        sketch.task("use", 0, 0, 100 * turn + 90, 100 * turn + 100,
                    R"(,"modes":"r","data":[)" + std::to_string(turn % 2) + "]");
    }
    const auto run = analyse(sketch);
    EXPECT_EQ(run.totals.links.at(0).reloaded_bytes, 1000);
    EXPECT_EQ(judge(run).limit, Limit::memory);
    EXPECT_THAT(judge(run).sentence, HasSubstr("50% of the data that they brought"));
}

/// Rank 0 computes until `sent`, and rank 1 uses the result from `arrived`.
Sketch relay(double sent, double arrived) {
    return Sketch{}
        .rank(1)
        .task("make", 0, 0, 0, sent)
        .node("send", 0, sent, arrived, R"(,"after":[0],"bytes":64,"messages":[7])")
        .rank(1)
        .node("receive", 0, sent, arrived, R"(,"bytes":64,"messages":[7])")
        .task("use", 0, 0, arrived, arrived + 400, R"(,"after":[0])");
}

TEST_F(Figures, FollowMessagesAcrossRanks) {
    const auto slow_link = analyse(relay(100, 1600));
    EXPECT_EQ(slow_link.path.length, 500 * us);
    EXPECT_EQ(slow_link.breakdown.messages, 1500 * us);
    EXPECT_EQ(slow_link.idle.workers[1].totals[Idle::messages], 1600 * us);
    EXPECT_THAT(judge(slow_link).sentence, HasSubstr("messages between ranks, which take 75% of the time"));

    // The receiver waits just as long, but for the other rank's task.
    EXPECT_EQ(judge(analyse(relay(1590, 1600))).limit, Limit::dependencies);
}

TEST_F(Figures, FollowAWaitToTheSlowestRank) {
    Sketch sketch;
    sketch.rank(1).task("a", 0, 0, 0, 100).wait(1, 101).task("c", 0, 5011, 5012, 5100);
    sketch.rank(1).task("b", 0, 0, 0, 5000).wait(1, 5001);
    EXPECT_EQ(analyse(sketch).breakdown.tasks.total(), 5088 * us);
}

TEST_F(Figures, TellAWaitingProgramFromASlowOne) {
    Sketch slow;
    slow.rank(4);
    for (int step = 0; step < 10; ++step) slow.task("step", 0, 1000 * step, 1000 * step, 1000 * step + 990);
    Sketch waiting = slow;
    for (int step = 0; step < 10; ++step) waiting.wait(1000 * step + 1, 1000 * step + 995);
    EXPECT_EQ(judge(analyse(slow)).limit, Limit::program);
    EXPECT_EQ(judge(analyse(waiting)).limit, Limit::waits);
}

TEST_F(Figures, DoNotBlameTheProgramForWhatTasksSubmit) {
    const auto run =
        analyse(Sketch{}.rank(4).task("parent", 0, 0, 0, 1000).task("child", 1, 990, 990, 2000).wait(1, 2000));
    EXPECT_EQ(run.breakdown.tasks.total(), run.duration());
}

TEST_F(Figures, SayWhenTheTraceDoesNotShowTheCause) {
    EXPECT_EQ(judge(analyse(Sketch{}.rank(1).task("paused", 0, 0, 9000, 9100))).limit, Limit::delay);
}

TEST_F(Figures, NameALoneLongTask) {
    const auto run = analyse(Sketch{}.rank(2).task("small", 0, 0, 0, 10).task("big", 1, 0, 0, 1000));
    EXPECT_THAT(judge(run).sentence, HasSubstr("one long task: “big” took 1.00 ms"));
}

TEST_F(Figures, CopeWithNothing) {
    EXPECT_EQ(judge(analyse(Sketch{}.rank(2))).sentence, "No task ran.");
    EXPECT_EQ(judge(analyse(Sketch{}.rank(1).task("a", 0, 5, 5, 5).task("b", 0, 5, 5, 5))).limit, Limit::nothing);
}

TEST_F(Figures, AddUpOnARealTrace) {
    const cli::Analysis run{cli::read_trace(YOKE_VERSION_1_TRACE)};
    const cli::Breakdown& parts = run.breakdown;
    EXPECT_EQ(parts.tasks.total() + parts.copies + parts.messages + parts.overhead + parts.delay + parts.program,
              run.duration());
    for (std::size_t worker = 0; worker < run.trace.workers.size(); ++worker) {
        const auto& idle = run.idle.workers[worker].totals;
        EXPECT_EQ(std::accumulate(idle.begin(), idle.end(), run.schedule.workers[worker].busy.length()),
                  run.duration());
    }
}

TEST_F(Figures, ComeWithWhatWasLostOrFailed) {
    const Sketch sketch = Sketch{}
                              .rank(1)
                              .task("a", 0, 0, 0, 10, R"(,"outcome":"failed","error":"boom")")
                              .task("b", 0, 0, 10, 10, R"(,"outcome":"skipped")");
    const cli::Analysis run{cli::read_trace(
        write("full.json", replaced(sketch.text(), R"("lost_tasks":0)", R"("lost_tasks":1234,"full":true)")))};
    EXPECT_THAT(caveats(run.trace),
                ElementsAre(HasSubstr("full after 1.00 ms, and it lacks 1,234 tasks"),
                            HasSubstr("1 task failed, the first with “boom”"), HasSubstr("1 task did not run")));
    EXPECT_THAT(judge(run).sentence, testing::StartsWith("The traced part of the run"));

    const auto one_of_three = write("part.json", replaced(Sketch{}.rank(1).text(), R"("ranks":1)", R"("ranks":3)"));
    EXPECT_THAT(caveats(cli::read_trace(one_of_three)), ElementsAre(HasSubstr("lacks 2 of the 3 ranks")));
}

TEST(Text, HasThreeDigitsAndNeverRoundsToAllOrNothing) {
    EXPECT_EQ(cli::duration_text(37), "37 ns");
    EXPECT_EQ(cli::duration_text(999'600), "1.00 ms");
    EXPECT_EQ(cli::bytes_text(64 << 20), "64.0 MiB");
    EXPECT_EQ(cli::rate_text(4.2e10, "B/s"), "42.0 GB/s");
    EXPECT_EQ(cli::percent_text(999, 1000), "over 99%");
    EXPECT_EQ(cli::percent_text(1, 1000), "under 1%");
    EXPECT_EQ(cli::printable("a\"b\\é\x1b\n\u009b"), R"(a"b\é\x1b\n\x9b)");
}

} // namespace
} // namespace yoke::test
