#include "support.hpp"

#include "trace/reader.hpp"

#include <yoke/files.hpp>

#include <fmt/core.h>
#include <sys/wait.h>

#include <fstream>

namespace yoke::test {
namespace {

std::string json_string(const std::string& text) {
    std::string json = "\"";
    for (const char letter : text)
        json += letter == '"' || letter == '\\' || letter == '\x1b' ? fmt::format("\\u{:04x}", +letter)
                                                                    : std::string{letter};
    return json + '"';
}

} // namespace

std::string contents_of(const std::filesystem::path& file) {
    return InputFile{file}.read_all(std::size_t{1} << 30);
}

std::string replaced(std::string text, std::string_view old, std::string_view replacement) {
    const std::size_t place = text.find(old);
    EXPECT_NE(place, std::string::npos) << old;
    return place == std::string::npos ? text : text.replace(place, old.size(), replacement);
}

Sketch& Sketch::add(std::string_view members, std::string_view args) {
    ranks_.back().events += fmt::format("{{{},\"pid\":{},\"args\":{{{}}}}},\n", members, ranks_.size() - 1, args);
    return *this;
}

Sketch& Sketch::span(std::string_view category, const std::string& name, double start, double end,
                     std::string_view args) {
    return add(fmt::format(R"("ph":"X","cat":"{}","name":{},"ts":{},"dur":{})", category, json_string(name), start,
                           end - start),
               args);
}

Sketch& Sketch::rank(int cpus, int devices) {
    ranks_.emplace_back();
    for (int id = 0; id < cpus + devices; ++id) {
        const bool is_cpu = id < cpus;
        add(R"("ph":"M","name":"worker")",
            fmt::format(R"("id":{0},"name":"{1} {2}","kind":"{1}","model":"m","node":{3},"memory":{4},)"
                        R"("flops":1e9,"memory_rate":1e18,"link_rate":1e9)",
                        id, is_cpu ? "cpu" : "sim", is_cpu ? id : id - cpus, is_cpu ? 0 : id - cpus + 1,
                        is_cpu ? 0 : 1000));
    }
    return *this;
}

Sketch& Sketch::handle(int bytes) {
    return add(R"("ph":"M","name":"handle")",
               fmt::format(R"("id":{},"bytes":{},"borrowed":true)", ranks_.back().handles++, bytes));
}

Sketch& Sketch::task(const std::string& name, int worker, double submit, double start, double end,
                     std::string_view args) {
    return span("task", name, start, end,
                fmt::format(R"("id":{},"worker":{},"submit":{}{})", ranks_.back().nodes++, worker, submit, args));
}

Sketch& Sketch::node(std::string_view category, double submit, double start, double end, std::string_view args) {
    return span(category, std::string{category}, start, end,
                fmt::format(R"("id":{},"submit":{}{})", ranks_.back().nodes++, submit, args));
}

Sketch& Sketch::copy(int from, int to, int handle, double start, double end) {
    return span("copy", "copy", start, end,
                fmt::format(R"("from":{},"to":{},"handle":{},"bytes":500)", from, to, handle));
}

Sketch& Sketch::eviction(int node, int handle, double time) {
    return add(fmt::format(R"("ph":"i","cat":"eviction","ts":{})", time),
               fmt::format(R"("node":{},"handle":{},"bytes":500)", node, handle));
}

Sketch& Sketch::wait(double start, double end, std::string_view name) {
    return span("wait", std::string{name}, start, end, "");
}

std::string Sketch::text() const {
    std::string text =
        fmt::format(R"({{"metadata":{{"format":"yoke-trace","version":1,"ranks":{}}},"traceEvents":[)", ranks_.size());
    for (std::size_t pid = 0; pid < ranks_.size(); ++pid) {
        text += fmt::format("\n"
                            R"({{"ph":"M","name":"run","pid":{},"args":{{"scheduler":"auto","window":16384,"end":1000,)"
                            R"("nodes":{},"lost_tasks":0}}}},)"
                            "\n{}",
                            pid, ranks_[pid].nodes, ranks_[pid].events);
    }
    return text + R"({"ph":"M","name":"end","pid":0,"args":{}}]})";
}

std::filesystem::path InFolder::write(std::string_view name, std::string_view text) const {
    std::ofstream{path(name), std::ios::binary} << text;
    return path(name);
}

cli::Analysis InFolder::analyse(const Sketch& sketch) const {
    return cli::Analysis{cli::read_trace(write("sketch.json", sketch.text()))};
}

Output InFolder::shell(const std::string& command) const {
    const int status = std::system(fmt::format("cd '{}' && export PATH='{}':$PATH YOKE_CACHE_DIR=cache YOKE_NUM_CUDA=0 "
                                               "YOKE_NUM_OPENCL=0 YOKE_NUM_DPUS=0 && ({}) >output 2>&1",
                                               folder_.path().string(), YOKE_PROGRAMS, command)
                                       .c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(path("output"))};
}

} // namespace yoke::test
