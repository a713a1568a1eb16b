// Traces as they are written, as people save them, and damaged.

#include "support.hpp"

#include "trace/reader.hpp"

#include <yoke/files.hpp>

namespace yoke::test {
namespace {

using testing::HasSubstr;

class Reader : public InFolder {
protected:
    static std::string complaint_about(const std::filesystem::path& file) {
        try {
            cli::read_trace(file);
        } catch (const FileError& error) {
            return error.what();
        }
        return "it was read";
    }
    [[nodiscard]] std::string complaint(std::string_view text) const {
        return complaint_about(write("bad.json", text));
    }

    const std::string good = Sketch{}
                                 .rank(1, 1)
                                 .handle(8)
                                 .task("a", 0, 1, 2, 5, R"(,"data":[0],"modes":"w")")
                                 .task("b", 1, 1, 7, 9, R"(,"after":[0])")
                                 .copy(0, 1, 0, 5, 6)
                                 .text();
};

/// Every release has to open this file as it is.
TEST_F(Reader, OpensVersion1) {
    const cli::Analysis run{cli::read_trace(YOKE_VERSION_1_TRACE)};
    EXPECT_EQ(run.trace.ranks.size(), 2);
    EXPECT_EQ(run.trace.worker_name(5), "sim 0 of rank 1");
    EXPECT_EQ(run.trace.messages.at(0).bytes, 400);
    EXPECT_EQ(run.trace.team_stints.size(), 1);
    EXPECT_THAT(run.trace.memories.back().evictions, testing::Not(testing::IsEmpty()));
    EXPECT_THAT(run.trace.names, testing::Contains("a \"quoted\" </script>"));
    const auto is_add = [&](const cli::Totals::Codelet& codelet) { return run.trace.names[codelet.name] == "add"; };
    const auto add = std::ranges::find_if(run.totals.codelets, is_add);
    ASSERT_NE(add, run.totals.codelets.end());
    EXPECT_EQ(add->tasks, 6);
    EXPECT_EQ(add->flops, 6 * 6144);
}

TEST_F(Reader, RefusesATraceCutAtAnyByte) {
    const auto file = write("cut.json", good);
    for (std::size_t size = good.size() - 1; size > 20; --size) {
        std::filesystem::resize_file(file, size);
        ASSERT_THAT(complaint_about(file), HasSubstr("the trace is cut short")) << size;
    }
    for (std::size_t size = 20; size > 0; --size) EXPECT_NE(complaint(good.substr(0, size)), "it was read");
    EXPECT_THAT(complaint(""), HasSubstr("bad.json: the file is empty"));
}

TEST_F(Reader, NamesTheDamageAndItsLine) {
    struct Case {
        std::string_view old, replacement, complaint;
    };
    for (const auto& [old, replacement, expected] : std::initializer_list<Case>{
             {R"("version":1)", R"("version":2)", "has version 2, and this Yoke reads up to version 1"},
             {R"("ranks":1)", R"("ranks":0)", "has 1 ranks, and says 0"},
             {R"("ts":2)", R"("ts":"2")", R"(bad.json:6: "ts" is not a number)"},
             {R"("ts":2)", R"("ts":-2)", R"("ts" is -2, which is not from 0 to)"},
             {R"("ts":2)", R"("ts":1e300)", R"("ts" is 1e+300)"},
             {R"("ts":2)", R"("ts":1e999)", "bad.json:6: the trace is damaged"},
             {R"("dur":3)", R"("dur":null)", R"("dur" is not a number)"},
             {R"("submit":1,)", "", R"("submit" is missing)"},
             {R"("worker":1)", R"("worker":2)", R"(bad.json:7: "worker" has 2, which must be less than 2)"},
             {R"("worker":1)", R"("worker":0.5)", "not a whole number"},
             {R"("id":1,"worker")", R"("id":4000000000,"worker")", R"("id" is 4000000000 where 1 is due)"},
             {R"("after":[0])", R"("after":[1])", R"("after" has 1, which must be less than 1)"},
             {R"("after":[0])", R"("after":[0,"x"])", R"("after" is not an array of numbers)"},
             {R"("data":[0])", R"("data":[18446744073709551615])", R"("data" has)"},
             {R"("modes":"w")", R"("modes":"ww")", "differ in length"},
             {R"("modes":"w")", R"("modes":"x")", "a letter"},
             {R"("node":1)", R"("node":60000)", R"("node" has 60000)"},
             {R"("to":1)", R"("to":2)", R"("to" has 2)"},
             {R"("nodes":2)", R"("nodes":199999999)", "rank 0 has 2 graph nodes"},
             {R"("nodes":2)", R"("nodes":1e12)", R"(bad.json:2: "nodes" has 1000000000000)"},
             {R"("dur":3,"pid":0)", R"("dur":3,"pid":1)", "does not follow"},
             {R"("name":"end")", R"("name":"and")", "cut short"},
             {R"("name":"a")", "\"name\":\"\xff\"", "not valid JSON"}}) {
        EXPECT_THAT(complaint(replaced(good, old, replacement)), HasSubstr(std::string{expected})) << replacement;
    }
    EXPECT_THAT(complaint(good + good), HasSubstr("not valid JSON"));
}

TEST_F(Reader, RefusesACycleOfMessages) {
    Sketch sketch;
    for (const auto& [gets, gives] : {std::pair{"1", "2"}, std::pair{"2", "1"}}) {
        sketch.rank(1).node("receive", 0, 0, 1, std::string{R"(,"messages":[)"} + gets + "]");
        sketch.node("send", 0, 1, 2, std::string{R"(,"after":[0],"messages":[)"} + gives + "]");
    }
    EXPECT_THAT(complaint(sketch.text()), HasSubstr("waits for itself"));
}

TEST_F(Reader, RecognisesOtherFiles) {
    for (const char* other : {R"({"traceEvents":[{"ph":"X","name":"paint","pid":7,"ts":1,"dur":2},)", R"([{"ph":"B"}])",
                              R"({"metadata":{"clock":"x"},"traceEvents":[]})", R"({"traceEvents":[]})",
                              R"({"cpus":{"count":8}})", "<!DOCTYPE html>", "digraph tasks {}", "12"})
        EXPECT_THAT(complaint(other), HasSubstr("this is not a Yoke trace")) << other;
    EXPECT_THAT(complaint("\x1f\x8b\x08"), HasSubstr("gzip"));
    EXPECT_THAT(complaint_about(path("absent.json")), HasSubstr("No such file"));
    EXPECT_THAT(complaint_about(path("")), HasSubstr("directory"));
}

TEST_F(Reader, RefusesWhatWouldTakeMemoryWithoutEnd) {
    const auto with_extra = [&](const std::string& json) {
        return replaced(good, R"("submit":1)", R"("submit":1,)" + json);
    };
    const std::size_t much = std::size_t{2} << 20;
    EXPECT_THAT(complaint(with_extra(R"("x":")" + std::string(much, 'x'))), HasSubstr("bytes long"));
    EXPECT_THAT(complaint(with_extra(std::string(much, ' '))), HasSubstr("bytes long"));
    EXPECT_THAT(complaint(with_extra(R"("x":)" + std::string(much, '['))), HasSubstr("nest more than 64 deep"));
    std::string members;
    for (int member = 0; member < 100; ++member) members += R"("x":0,)";
    EXPECT_THAT(complaint(with_extra(members)), HasSubstr("more than 64 members"));
    EXPECT_THAT(complaint_about("/dev/zero"), HasSubstr("/dev/zero"));
}

TEST_F(Reader, SkipsWhatLaterReleasesMayAdd) {
    std::string later =
        replaced(good, R"("submit":1)", R"("new":{"id":"x","deep":[[{"ts":1}]]},"more":[{}],"submit":1)");
    later = replaced(later, R"({"ph":"M","name":"end")",
                     R"({"ph":"X","cat":"new","ts":"x","args":{"id":[]}},{"ph":"M","name":"end")");
    EXPECT_EQ(cli::read_trace(write("later.json", later)).nodes.size(), 2);
}

TEST_F(Reader, TakesMembersInAnyOrder) {
    const std::string metadata = R"("metadata":{"format":"yoke-trace","version":1,"ranks":1})";
    std::string moved = replaced(good, metadata + ",", "");
    moved.insert(moved.size() - 1, "," + metadata);
    moved = replaced(moved, R"({"ph":"M","name":"handle","pid":0,"args":{"id":0,"bytes":8,"borrowed":true}})",
                     R"({"args":{"borrowed":true,"bytes":0.8e1,"id":0},"name":"handle","ph":"M","pid":0})");
    EXPECT_EQ(cli::read_trace(write("moved.json", moved)).handles.at(0).bytes, 8);
}

} // namespace
} // namespace yoke::test
