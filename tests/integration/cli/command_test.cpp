// The program, as it is used from a shell.

#include "support.hpp"

#include <fmt/core.h>

namespace yoke::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

testing::Matcher<Output> exits(int status, const testing::Matcher<std::string>& text) {
    return AllOf(testing::Field("status", &Output::status, status), testing::Field("text", &Output::text, text));
}

class Command : public InFolder {
protected:
    Command() { write("run.json", contents_of(YOKE_VERSION_1_TRACE)); }
};

TEST_F(Command, HasHelpAVersionAndExitCodes) {
    EXPECT_THAT(shell("yoke --help"), exits(0, AllOf(HasSubstr("report"), HasSubstr("simulate"))));
    EXPECT_THAT(shell("yoke simulate --help"), exits(0, HasSubstr("--machine")));
    EXPECT_THAT(shell("yoke --version"), exits(0, ContainsRegex("^yoke [0-9]+\\.[0-9]+\\.[0-9]+\n$")));
    EXPECT_THAT(shell("yoke"), exits(2, HasSubstr("Usage")));
    EXPECT_THAT(shell("yoke repot"), exits(2, HasSubstr("repot")));
    EXPECT_THAT(shell("yoke report"), exits(2, HasSubstr("trace is required")));
    EXPECT_THAT(shell("yoke report absent.json"), exits(1, HasSubstr("yoke: absent.json: ")));
    EXPECT_THAT(shell("yoke info >/dev/full"), exits(1, HasSubstr("No space")));
}

TEST_F(Command, ReportGivesOnePageHoweverTheTraceWasSaved) {
    ASSERT_THAT(shell("yoke report run.json -o clean.html"), exits(0, HasSubstr("The run was limited by")));
    std::string saved = "\xef\xbb\xbf";
    for (const char letter : contents_of(path("run.json")))
        saved += letter == '\n' ? "\r\n" : letter == '{' ? "{\r\n\t " : std::string{letter};
    write("run.json", saved);
    ASSERT_EQ(shell("yoke report run.json").status, 0);
    EXPECT_EQ(contents_of(path("run.html")), contents_of(path("clean.html")));

    ASSERT_EQ(shell("yoke report run.json -o /dev/stdout 2>/dev/null | cat >piped.html").status, 0);
    EXPECT_EQ(contents_of(path("piped.html")), contents_of(path("clean.html")));
    EXPECT_EQ(shell("cat run.json | yoke report /dev/stdin -o piped.html").status, 0);
}

TEST_F(Command, NeverDestroysAFile) {
    for (const char* command :
         {"yoke report run.json -o run.json", "yoke report run.json -o ./cache/../run.json",
          "ln -s run.json link; yoke report run.json -o link", "ln run.json hard; yoke report hard -o run.json",
          "ln -s run.json run.html; yoke report run.json", "yoke simulate run.json --sched ws -o run.json"}) {
        EXPECT_THAT(shell(std::string{"mkdir -p cache; "} + command), exits(1, HasSubstr("this is an input too")))
            << command;
    }
    write("cut.json", "{\"metadata\":");
    EXPECT_THAT(shell("yoke report cut.json -o run.json"), exits(1, HasSubstr("cut short")));
    EXPECT_THAT(shell("YOKE_TRACE=run.json yoke info"), exits(0, ContainsRegex("YOKE_TRACE +run.json +set")));
    EXPECT_THAT(shell("YOKE_TRACE=run.json yoke simulate run.json --rank 0 --sched ws").status, 0);
    EXPECT_EQ(contents_of(path("run.json")), contents_of(YOKE_VERSION_1_TRACE));
}

TEST_F(Command, PrintsNamesAsText) {
    write("odd.json", Sketch{}.rank(1).task(hostile_name, 0, 0, 0, 100).text());
    const auto is_text = AllOf(HasSubstr(R"(</script><img src=x onerror=fail()>a"b\\x1b[2J)"), Not(HasSubstr("\x1b")));
    EXPECT_THAT(shell("yoke report odd.json"), exits(0, is_text));
    write("gpu.json", R"({"devices":[{"kind":"cuda","flops":1e9,"memory":1e9,"link_rate":1e9}]})");
    EXPECT_THAT(shell("yoke simulate odd.json --machine gpu.json"), exits(1, is_text));
}

TEST_F(Command, InfoShowsWorkersMemoriesAndSettings) {
    EXPECT_THAT(shell("YOKE_NUM_CPUS=1 YOKE_NUM_SIM=2 YOKE_DEVICE_MEMORY=64MiB YOKE_NUM_GPUS=1 yoke info"),
                exits(0, AllOf(HasSubstr("cpu 0"), ContainsRegex("2 +sim 1 +64.0 MiB +limited by YOKE_DEVICE_MEMORY"),
                               ContainsRegex("YOKE_NUM_SIM +2 +set\n"), ContainsRegex("YOKE_WINDOW +16384\n"),
                               ContainsRegex("YOKE_NUM_GPUS +1 +set, and not a setting"))));
    EXPECT_THAT(shell("YOKE_WINDOW=many yoke info"), exits(1, HasSubstr("YOKE_WINDOW")));
    EXPECT_THAT(shell("YOKE_NUM_CPUS=0 yoke info"),
                exits(1, AllOf(HasSubstr("Absent"), HasSubstr("nothing could run"))));
}

TEST_F(Command, InfoKnowsEverySettingInTheManual) {
    const std::string manual =
        "sed -n 's/^| .\\(YOKE_[A-Z_]*\\).*/\\1/p' '" YOKE_TESTS "/../docs/configuration.md' | sort";
    const Output shown = shell("yoke info | grep -v 'not a setting' | awk '$1 ~ /^YOKE_/ { print $1 }' | sort");
    EXPECT_THAT(shown.text, AllOf(HasSubstr("YOKE_SCHED\n"), shell(manual).text));
}

TEST_F(Command, InfoSaysWhyDevicesAreAbsent) {
    const auto gives = [](bool is_built, const std::string& kind, const std::string& reason) {
        return exits(0, ContainsRegex(kind + " +" + (is_built ? reason : "Yoke was built without this backend")));
    };
    EXPECT_THAT(shell("yoke info"), AllOf(gives(YOKE_HAS_CUDA, "cuda", "switched off by YOKE_NUM_CUDA=0"),
                                          gives(YOKE_HAS_OPENCL, "opencl", "switched off by YOKE_NUM_OPENCL=0"),
                                          gives(true, "upmem", "switched off by YOKE_NUM_DPUS=0")));
    EXPECT_THAT(
        shell("mkdir none; OCL_ICD_VENDORS=none CUDA_VISIBLE_DEVICES= YOKE_NUM_CUDA= YOKE_NUM_OPENCL= yoke info"),
        AllOf(gives(YOKE_HAS_CUDA, "cuda", "(no NVIDIA driver|no GPU is visible with CUDA_VISIBLE_DEVICES)"),
              gives(YOKE_HAS_OPENCL, "opencl", "no OpenCL driver is installed")));
    EXPECT_THAT(shell("YOKE_NUM_DPUS=4 YOKE_DPU_PROFILE=emulator yoke info"),
                exits(0, AllOf(HasSubstr("upmem 0"), Not(HasSubstr("no DPUs")))));
}

TEST_F(Command, ModelsShowsAndClearsOnlyModels) {
    EXPECT_THAT(shell("yoke models"), exits(0, HasSubstr("0 cost models in cache")));
    std::filesystem::create_directories(path("cache/models"));
    for (const char* hardware : {"cpu one", "cuda two"}) {
        write(fmt::format("cache/models/{}.json", hardware),
              fmt::format(R"({{"version":1,"hardware":"{}","costs":[{{"codelet":"a\u001bb","implementations":2,)"
                          R"("implementation":1,"flops":4e9,"bytes":1024,"seconds":0.002}}]}})",
                          hardware));
    }
    write("cache/models/mine.json", R"({"weights":[]})");
    EXPECT_THAT(shell("yoke models"),
                exits(0, AllOf(ContainsRegex(R"(a\\x1bb +2 of 2 +4.00 GFLOP +1.00 KiB +2.00 ms +2.00 TFLOP/s)"),
                               HasSubstr("leaving cache/models/mine.json alone"))));
    EXPECT_THAT(shell("yoke models --clear dpu"), exits(1, HasSubstr("no cost model")));
    EXPECT_THAT(shell("yoke models --clear cuda && ls cache/models"),
                exits(0, testing::EndsWith("\ncpu one.json\nmine.json\n")));
    EXPECT_THAT(shell("yoke models --clear && ls cache/models"), exits(0, testing::EndsWith("cpu one\nmine.json\n")));
}

class Replay : public InFolder {
protected:
    /// On four workers, each of which takes a millisecond for a million flops.
    [[nodiscard]] Output simulate(const Sketch& sketch, const std::string& options = "") const {
        write("run.json", sketch.text());
        write("four.json", R"({"cpus":{"count":4,"flops":1e9}})");
        return shell("yoke simulate --sched eager run.json --machine four.json " + options);
    }
    static testing::Matcher<Output> takes(const std::string& time) { return exits(0, ContainsRegex("eager +" + time)); }

    /// Eight tasks that took 10 ms each on one worker.
    static Sketch eight(const std::function<std::string(int)>& args) {
        Sketch sketch;
        sketch.rank(1).handle(8);
        for (int task = 0; task < 8; ++task) sketch.task("t", 0, task * 1e4, task * 1e4, task * 1e4 + 1e4, args(task));
        return sketch;
    }
    static std::string after_previous(int task) { return task > 0 ? fmt::format(R"(,"after":[{}])", task - 1) : ""; }
};

TEST_F(Replay, TakesTimesFromTheMachineWhereTasksCountTheirFlops) {
    const Sketch counted = eight([](int) { return R"(,"flops":1e6)"; });
    EXPECT_THAT(simulate(counted), takes("2.00 ms"));
    EXPECT_THAT(simulate(counted, "--traced-times"), takes("20.0 ms"));
    EXPECT_THAT(shell("yoke simulate run.json --sched eager"), takes("80.0 ms"));
    EXPECT_THAT(simulate(eight([](int) { return ""; })), takes("20.0 ms"));
}

TEST_F(Replay, KeepsEveryKindOfOrder) {
    EXPECT_THAT(simulate(eight(after_previous)), takes("80.0 ms"));
    EXPECT_THAT(simulate(eight([](int task) { return after_previous(task) + R"(,"data":[0],"modes":"u")"; })),
                takes("80.0 ms"));
    EXPECT_THAT(simulate(eight([](int) { return R"(,"data":[0],"modes":"c")"; })), takes("80.0 ms"));
    EXPECT_THAT(simulate(eight([](int) { return R"(,"data":[0],"modes":"a")"; })), takes("20.0 ms"));
    EXPECT_THAT(simulate(eight([](int) { return R"(,"pinned":true)"; })), takes("80.0 ms"));
    EXPECT_THAT(simulate(eight([](int) { return ""; }).wait(1, 1e4)), takes("30.0 ms"));
}

TEST_F(Replay, ComparesPoliciesAndCanBeReportedOn) {
    EXPECT_THAT(shell("yoke simulate " YOKE_VERSION_1_TRACE), exits(1, HasSubstr("choose one with --rank")));
    write("run.json", contents_of(YOKE_VERSION_1_TRACE));
    EXPECT_THAT(shell("yoke simulate run.json --rank 1"), exits(0, AllOf(HasSubstr("heteroprio"), HasSubstr("1.00x"))));
    EXPECT_THAT(shell("yoke simulate run.json --rank 1 --sched ws,dmda --sched prio"),
                exits(0, AllOf(HasSubstr(" ws "), HasSubstr(" dmda "), HasSubstr(" prio "), Not(HasSubstr("eager")))));
    EXPECT_THAT(shell("yoke simulate run.json --rank 1 --sched dmda -o again.json && yoke report again.json"),
                exits(0, HasSubstr("its times are virtual")));
    EXPECT_THAT(shell("yoke simulate run.json --sched best"), exits(1, HasSubstr("there is no policy")));
    EXPECT_THAT(shell("yoke simulate run.json --rank 0 --machine run.json"),
                exits(1, HasSubstr("machine description")));
}

} // namespace
} // namespace yoke::test
