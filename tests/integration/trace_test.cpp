#include "support/device_trace.hpp"
#include "support/folder.hpp"
#include "support/helpers.hpp"
#include "support/stderr_capture.hpp"
#include "support/trace_file.hpp"

#include <yoke/files.hpp>
#include <yoke/progress.hpp>
#include <yoke/simulation.hpp>

namespace yoke::test {
namespace {

using Names = std::multiset<std::string>;

struct Tracing : testing::Test {
    [[nodiscard]] Config traced(Config config) const {
        config.trace = path;
        return config;
    }
    TraceFile trace_of(const Config& config, const std::function<void(Runtime&)>& program) const {
        {
            Runtime rt{traced(config)};
            program(rt);
        }
        return TraceFile{path};
    }
    [[nodiscard]] std::string file(const std::string& name) const { return folder.path() / name; }

    TemporaryFolder folder;
    std::string path = file("run.json");
};

void add_to(Runtime& rt, const Scalar<int>& x, const char* name) {
    rt.submit(add, 1, read_write(x), Name{name});
}

Scalar<int> zero_in(Runtime& rt, const char* name = "zero") {
    Scalar<int> x = rt.scalar<int>();
    rt.submit(set, 0, write(x), Name{name});
    return x;
}

void nap(std::chrono::milliseconds time, int& /*x*/) {
    std::this_thread::sleep_for(time);
}

TEST_F(Tracing, HasTasksWithTheirOptionsAndEdgesToTasksThatHadEnded) {
    const TraceFile trace = trace_of(machine(2), [](Runtime& rt) {
        const auto x = zero_in(rt);
        const auto y = rt.scalar<int>();
        rt.wait();
        rt.submit(assign, read(x), write(y), Name{"first"}, Priority{-3}, Flops{1e6}, OnWorker{1});
        rt.submit(nothing, read(x), Name{"second"}, Inline{});
        rt.wait();
        add_to(rt, x, "update");
    });
    const TraceEvent& first = trace.node("first");
    EXPECT_EQ(first.number("priority"), -3);
    EXPECT_EQ(first.number("flops"), 1e6);
    EXPECT_EQ(first.number("worker"), 1);
    EXPECT_TRUE(first.number("pinned"));
    EXPECT_EQ(first.text("modes"), "rw");
    EXPECT_EQ(first.numbers.at("data"), (std::vector<double>{0, 1}));
    EXPECT_GE(first.number("submit"), trace.node("zero").end);
    EXPECT_FALSE(trace.node("second").numbers.contains("worker"));
    EXPECT_EQ(trace.before("first"), Names{"zero"});
    EXPECT_EQ(trace.before("update"), (Names{"first", "second"}));
    EXPECT_EQ(trace.all("flow").size(), 2 * 4);
    EXPECT_EQ(trace.all("worker").size(), 2);
    EXPECT_EQ(trace.all("handle").at(1).number("bytes"), sizeof(int));
    EXPECT_EQ(trace.all("memory").back().number("bytes"), 0);
}

TEST_F(Tracing, EdgesAgreeWithTimesWhenThreadsSubmitAtOnce) {
    constexpr std::size_t each = 500;
    const TraceFile trace = trace_of(machine(2), [](Runtime& rt) {
        rt.set_window(16);
        const auto x = zero_in(rt);
        const auto submit = [&] {
            for (std::size_t count = 0; count < each; ++count) add_to(rt, x, "add");
        };
        const std::jthread other{submit};
        submit();
    });
    const std::vector<TraceEvent> tasks = trace.all("task");
    ASSERT_EQ(tasks.size(), 2 * each + 1);
    for (std::size_t id = 1; id < tasks.size(); ++id) {
        ASSERT_EQ(tasks[id].number("after"), id - 1);
        ASSERT_GE(tasks[id].start + 0.002, tasks[id - 1].end);
    }
}

TEST_F(Tracing, EdgesPassThroughGroupsPartitionsTagsAndGuards) {
    const TraceFile trace = trace_of(machine(2), [](Runtime& rt) {
        const auto x = zero_in(rt);
        for (const char* name : {"c1", "c2"}) rt.submit(add, 1, commute(x), Name{name});
        for (const char* name : {"r1", "r2"}) rt.submit(nothing, read(x), Name{name});
        *rt.acquire(read_write(x)) = 1;
        add_to(rt, x, "after the guard");

        const auto xs = rt.vector<int>(8);
        rt.submit(fill, 1, write(xs), Name{"whole"});
        const auto halves = xs.split(2);
        rt.submit(add_to_all, 1, read_write(halves[0]), Name{"left"});
        rt.submit(add_to_all, 1, read_write(halves[1]), Name{"right"});
        rt.submit(add_to_all, 1, read_write(xs), Name{"gathered"});

        const Tag tag = rt.tag();
        rt.submit(nothing, After{tag}, Name{"waits"});
        rt.submit(nothing, Signals{tag}, Name{"signals"});
    });
    EXPECT_EQ(trace.before("c2"), Names{"zero"});
    EXPECT_EQ(trace.before("r2"), (Names{"c1", "c2"}));
    EXPECT_EQ(trace.before("acquire"), (Names{"r1", "r2"}));
    EXPECT_EQ(trace.before("after the guard"), Names{"acquire"});
    EXPECT_EQ(trace.before("right"), Names{"whole"});
    EXPECT_EQ(trace.before("gathered"), (Names{"whole", "left", "right"}));
    EXPECT_EQ(trace.before("waits"), Names{"signals"});
    const auto half = static_cast<std::size_t>(trace.node("left").number("data"));
    EXPECT_EQ(trace.all("handle").at(half).numbers.at("parent"), trace.node("whole").numbers.at("data"));
}

TEST_F(Tracing, CombiningStandsBetweenAReductionAndItsReader) {
    const TraceFile trace = trace_of(machine(2), [](Runtime& rt) {
        const auto total = zero_in(rt);
        reduce_by_sum(rt, total);
        for (const WorkerId worker : {0U, 1U}) rt.submit(add, 1, reduce(total), Name{"part"}, OnWorker{worker});
        rt.submit(nothing, read(total), Name{"reader"});
    });
    const std::vector<TraceEvent> tasks = trace.all("task");
    ASSERT_EQ(tasks.size(), 6);
    EXPECT_EQ(trace.before(tasks[3]), (Names{"part", "part"}));
    EXPECT_EQ(trace.before(tasks[4]), (Names{"part", "part", "reduction"}));
    EXPECT_EQ(trace.before("reader"), (Names{"part", "part", "reduction"}));
    EXPECT_GE(trace.node("reader").number("ready") + 0.002, tasks[4].end);
}

TEST_F(Tracing, EachReplayHasItsOwnTasks) {
    const TraceFile trace = trace_of(machine(2), [](Runtime& rt) {
        const auto x = zero_in(rt);
        const Recording step = rt.record([&] {
            for (const char* name : {"a", "b"}) add_to(rt, x, name);
        });
        rt.pause();
        for (int count = 0; count < 3; ++count) rt.replay(step);
        add_to(rt, x, "last");
        rt.resume();
    });
    const std::vector<TraceEvent> tasks = trace.all("task");
    ASSERT_EQ(tasks.size(), 8);
    for (std::size_t id = 1; id < tasks.size(); ++id) {
        EXPECT_EQ(tasks[id].name, id == 7 ? "last" : id % 2 == 1 ? "a" : "b");
        EXPECT_EQ(tasks[id].number("after"), id - 1);
        EXPECT_GE(tasks[id].start + 0.002, tasks[id - 1].end);
    }
}

TEST_F(Tracing, ShowsTeamsFailuresAndWaits) {
    const TraceFile trace = trace_of(machine(2), [](Runtime& rt) {
        const auto x = zero_in(rt);
        rt.submit([](Team /*team*/) {}, Cores{2}, Name{"together"});
        rt.submit(nap, std::chrono::milliseconds{20}, read_write(x));
        rt.submit(fail, read_write(x), Name{"fails"});
        add_to(rt, x, "follows");
        EXPECT_TRUE(throws<Boom>([&] { rt.wait(); }));
    });
    EXPECT_EQ(trace.node("together").number("team"), 1 - trace.node("together").number("worker"));
    EXPECT_EQ(trace.all("team").at(0).number("task"), trace.node("together").number("id"));
    EXPECT_EQ(trace.node("fails").text("outcome"), "failed");
    EXPECT_EQ(trace.node("fails").text("error"), "boom");
    EXPECT_EQ(trace.node("follows").text("outcome"), "skipped");
    EXPECT_GE(trace.node("unnamed").end - trace.node("unnamed").start, 19'900);
    for (const TraceEvent& wait : trace.all("wait")) EXPECT_EQ(wait.name, "wait");
}

TEST_F(Tracing, DevicesShowKernelsCopiesEvictionsAndMemory) {
    Statistics statistics;
    const TraceFile trace = trace_of(machine_with(0, {.memory = 64 * kib}), [&](Runtime& rt) {
        std::vector<Vector<int>> blocks;
        for (int count = 0; count < 8; ++count) blocks.push_back(rt.vector<int>(4 * kib));
        for (const auto& block : blocks) rt.submit(fill, 1, write(block), Name{"fill"});
        rt.wait();
        for (const auto& block : blocks) rt.submit(add_to_all, 1, read_write(block), Name{"add"});
        rt.submit(nap, std::chrono::milliseconds{5}, write(rt.scalar<int>()), Name{"nap"});
        rt.wait();
        rt.set_tracing(false);
        statistics = rt.statistics();
    });
    EXPECT_EQ(trace.all("task").size(), 17);
    EXPECT_GT(statistics.evictions, 0);
    EXPECT_EQ(trace.all("eviction").size(), statistics.evictions);
    EXPECT_GE(trace.all("copy").size(), statistics.uploads);
    EXPECT_GT(statistics.traffic.at({0, 1}).seconds, 0);
    for (const TraceEvent& copy : trace.all("copy")) {
        EXPECT_EQ(copy.number("bytes"), 16 * kib);
        EXPECT_EQ(copy.name, copy.number("to") == 1 ? "upload" : "download");
    }
    for (const TraceEvent& use : trace.all("memory"))
        EXPECT_LE(use.number("bytes"), use.name == "memory of host" ? mib : 64 * kib);
    EXPECT_GE(trace.node("nap").end - trace.node("nap").start, 4'900);
    EXPECT_LE(trace.node("nap").end, trace.all("run").at(0).number("end"));
}

TEST_F(Tracing, ASimulationIsInVirtualTimeAndIsNotDisturbed) {
    constexpr std::string_view description = R"({"cpus": {"flops": 1e9},
        "devices": [{"flops": 1e10, "memory": 1e9, "link_rate": 4e6}]})";
    const auto program = [](Runtime& rt) {
        const auto xs = rt.vector<int>(1000);
        rt.submit(fill, 1, write(xs), Name{"host"}, Flops{2e9}, on_host);
        rt.submit(add_to_all, 1, read_write(xs), Name{"device"}, Flops{3e10}, on_device(rt));
    };
    EXPECT_EQ(simulate(description, program, traced({})).seconds, simulate(description, program, {}).seconds);
    const TraceFile trace{path};
    EXPECT_TRUE(trace.all("run").at(0).number("virtual"));
    EXPECT_EQ(trace.node("host").start, 0);
    EXPECT_EQ(trace.node("host").end, 2e6);
    EXPECT_NEAR(trace.all("copy").at(0).end, 2.001e6, 0.01);
    EXPECT_NEAR(trace.node("device").start, 2.001e6, 0.01);
    EXPECT_NEAR(trace.node("device").end, 5.001e6, 1);
}

TEST_F(Tracing, LossIsStatedInTheFileAndOnStderr) {
    constexpr int submitted = 3000;
    Config config = machine(2);
    config.trace_memory = 64 * kib;
    config.window = 64;
    const StderrCapture errors;
    const TraceFile trace = trace_of(config, [](Runtime& rt) {
        const auto x = zero_in(rt);
        for (int count = 1; count < submitted; ++count) add_to(rt, x, "add");
        rt.wait();
        EXPECT_EQ(rt.statistics().codelets.at("add").tasks, submitted - 1);
    });
    const TraceEvent run = trace.all("run").at(0);
    const std::size_t kept = trace.all("task").size();
    EXPECT_TRUE(run.number("full"));
    EXPECT_GT(kept, 200);
    EXPECT_EQ(run.number("lost_tasks"), submitted - kept);
    EXPECT_TRUE(
        errors.contains("lacks the last " + std::to_string(submitted - kept) + " tasks; raise YOKE_TRACE_MEMORY"));
}

TEST_F(Tracing, CanBePausedAndWrittenDuringARun) {
    Gate gate;
    const TraceFile trace = trace_of(machine(2), [&](Runtime& rt) {
        rt.set_tracing(false);
        const auto x = zero_in(rt, "unseen");
        rt.wait();
        rt.set_tracing(true);
        add_to(rt, x, "early");
        rt.wait();
        rt.submit([&] { gate.wait(); }, Name{"late"});
        rt.write_trace(file("so far.json"));
        gate.open();
    });
    EXPECT_EQ(TraceFile{file("so far.json")}.all("task").size(), 1);
    EXPECT_EQ(trace.all("task").size(), 2);
    EXPECT_EQ(trace.node("early").text("modes"), "u");
    EXPECT_TRUE(throws<UsageError>([&] { Runtime{machine(1)}.write_trace(path); }, {"YOKE_TRACE"}));
}

TEST_F(Tracing, APauseTakesNoMemory) {
    Config config = machine(1);
    config.trace_memory = mib;
    const TraceFile trace = trace_of(config, [](Runtime& rt) {
        rt.set_tracing(false);
        for (int count = 0; count < 40'000; ++count) std::ignore = rt.token();
        rt.wait();
        rt.set_tracing(true);
        zero_in(rt);
    });
    EXPECT_EQ(trace.all("task").size(), 1);
}

TEST_F(Tracing, ReplaysThatHaveNotRunAreLeftOut) {
    constexpr int members = 10;
    Runtime rt{traced(machine(1))};
    const auto x = zero_in(rt);
    const Recording step = rt.record([&] {
        for (int count = 0; count < members; ++count) add_to(rt, x, "step");
    });
    rt.replay(step);
    rt.wait();
    rt.pause();
    for (int count = 0; count < 20; ++count) rt.replay(step);
    rt.write_trace(file("so far.json"));
    EXPECT_EQ(TraceFile{file("so far.json")}.all("task").size(), members + 1);
}

TEST_F(Tracing, NamesStayText) {
    const TraceFile trace = trace_of(machine(1), [&](Runtime& rt) {
        const auto x = zero_in(rt, "</script>");
        for (const char* name : {"a\"b\\", "&lt;\n\\N{}", "\xff\xc3"}) add_to(rt, x, name);
        rt.wait();
        rt.write_trace(file("graph.dot"));
    });
    EXPECT_EQ(trace.before("a\"b\\"), Names{"</script>"});
    EXPECT_EQ(trace.before("\uFFFD\uFFFD"), Names{"&lt;\n\\N{}"});
    const std::string dot = InputFile{file("graph.dot")}.read_all(mib);
    for (const char* text : {"digraph tasks {", R"(r0_0 [label="</script>\n#0 on cpu 0")", R"("a\"b\\\n#1)",
                             R"("&amp;lt; \\N{}\n#2)", "\"\uFFFD\uFFFD\\n#3", "r0_2 -> r0_3;\n}\n"}) {
        EXPECT_NE(dot.find(text), std::string::npos) << text << " is not in " << dot;
    }
}

TEST_F(Tracing, RuntimesOfOneProcessHaveAFileEach) {
    {
        Runtime first{traced(machine(1))};
        Runtime second{traced(machine(1))};
        zero_in(first, "first");
        zero_in(second, "second");
        EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
    }
    EXPECT_EQ(TraceFile{path}.all("task").at(0).name, "first");
    EXPECT_EQ(TraceFile{file("run.2.json")}.all("task").at(0).name, "second");
    path = file("%p.json");
    { const Runtime rt{traced(machine(1))}; }
    EXPECT_TRUE(TraceFile{file(std::to_string(getpid()) + ".json")}.all("task").empty());
}

TEST_F(Tracing, APathThatCannotBeWrittenIsRefusedAtTheStart) {
    for (const std::string& bad : {file("missing/run.json"), folder.path().string()}) {
        path = bad;
        EXPECT_TRUE(throws<ConfigError>([&] { const Runtime rt{traced(machine(1))}; }, {"YOKE_TRACE", bad}));
    }
    std::filesystem::create_directory(file("brief"));
    path = file("brief/run.json");
    const StderrCapture errors;
    {
        const Runtime rt{traced(machine(1))};
        std::filesystem::remove(file("brief"));
    }
    EXPECT_TRUE(errors.contains("the trace was not written"));
}

TEST(Counters, TimesAreKeptOnlyWhenAskedFor) {
    for (const bool timing : {false, true}) {
        Config config = machine(1, 1);
        config.timing = timing;
        Runtime rt{config};
        const auto x = rt.scalar<int>();
        for (const WorkerId worker : {0U, 1U, 1U})
            rt.submit(nap, std::chrono::milliseconds{2}, write(x), Name{"nap"}, OnWorker{worker});
        rt.wait();
        const Statistics statistics = rt.statistics();
        ASSERT_EQ(statistics.codelets.size(), timing ? 1 : 0);
        if (!timing) continue;
        EXPECT_EQ(statistics.codelets.at("nap").tasks, 3);
        EXPECT_GE(statistics.busy_seconds.at(0), 0.0019);
        EXPECT_GE(statistics.busy_seconds.at(1), 0.0039);
        EXPECT_NEAR(statistics.codelets.at("nap").seconds, statistics.busy_seconds[0] + statistics.busy_seconds[1],
                    1e-9);
    }
}

TEST(Progress, IsReportedWhileNoTaskEnds) {
    Gate gate;
    Runtime rt{machine(1)};
    zero_in(rt);
    rt.wait();
    const ProgressReporter reporter{rt, std::chrono::milliseconds{1}, [&](const Progress& progress) {
                                        if (progress.tasks_run == 1 && progress.pending == 2) gate.open();
                                    }};
    for (int count = 0; count < 2; ++count) rt.submit([&] { gate.wait(); });
    rt.wait();
    EXPECT_TRUE(throws<UsageError>([&] { const ProgressReporter never{rt, {}, [](const Progress&) {}}; }));
}

TEST(Progress, ACallbackThatThrowsIsNamedAndDropped) {
    const Runtime rt{machine(1)};
    const StderrCapture errors;
    const ProgressReporter reporter{rt, std::chrono::milliseconds{1}, [](const Progress&) { throw Boom{}; }};
    EXPECT_TRUE(eventually([&] { return errors.contains("as it threw: boom"); }));
}

TEST_F(Tracing, ADeviceIsOnTheHostsClock) {
    EXPECT_EQ(expect_one_clock(machine(1, 1), add_to_all, 500).size(), 500);
}

TEST_F(Tracing, AReplayThatADeviceRunsAsOneTaskSaysSo) {
    const TraceFile trace = trace_of(machine(0, 1), [](Runtime& rt) {
        const auto x = zero_in(rt);
        rt.replay(rt.record([&] {
            for (const char* name : {"a", "b", "c"}) add_to(rt, x, name);
        }));
    });
    EXPECT_EQ(trace.node("replay").number("stands_for"), 3);
    EXPECT_EQ(trace.before("replay"), Names{"zero"});
}

TEST_F(Tracing, ATaskOfALostDeviceIsShownWhereItRanInTheEnd) {
    Config config = machine_with(1, {.loses = [](sim::Operation operation, std::size_t /*device*/) {
                                     return operation == sim::Operation::kernel;
                                 }});
    const StderrCapture errors;
    const TraceFile trace = trace_of(config, [](Runtime& rt) {
        const auto x = rt.scalar<int>();
        const Duration only_fast_there{[](const WorkerInfo& worker) { return worker.is_device() ? 1e-6 : 100.0; }};
        rt.submit(set, 1, write(x), Name{"moved"}, only_fast_there);
        rt.submit(add, 1, read_write(x), Name{"next"}, on_host);
    });
    EXPECT_TRUE(errors.contains("is lost"));
    EXPECT_EQ(trace.node("moved").numbers.at("worker"), std::vector<double>{0});
    EXPECT_EQ(trace.before("next"), Names{"moved"});
}

} // namespace
} // namespace yoke::test
