// The format that docs/trace-format.md describes.

#include "trace/formats.hpp"
#include "trace/rows.hpp"

#include <fmt/ranges.h>

namespace yoke::trace {
namespace {

struct Microseconds {
    std::int64_t nanoseconds;
};

} // namespace
} // namespace yoke::trace

template <>
struct fmt::formatter<yoke::trace::Microseconds> {
    static constexpr auto parse(format_parse_context& context) { return context.begin(); }
    static auto format(yoke::trace::Microseconds time, format_context& context) {
        return fmt::format_to(context.out(), "{}.{:03}", time.nanoseconds / 1000, time.nanoseconds % 1000);
    }
};

namespace yoke::trace {
namespace {

/// JSON has no infinity.
double finite_or_zero(double value) {
    return std::isfinite(value) ? value : 0;
}

class ChromeWriter {
public:
    ChromeWriter(const Report& report, Output& output)
        : report_{&report}, timeline_{&report.timeline}, out_{&output}, pid_{report.rank} {}

    void write() {
        const std::vector<std::string> row_names = assign_rows();
        describe_run();
        describe_handles();
        for (const Index index : timeline_->order) write_node(index);
        for (const auto& [index, extras] : timeline_->extras) write_team(timeline_->nodes[index], extras);
        for (const auto& copy : timeline_->copies) write_copy(*copy.record, copy.handle);
        for (const Waited* wait : timeline_->waits) {
            open_span("wait", wait->header.detail != 0 ? R"("window")" : R"("wait")", {wait->start, wait->header.time});
            out_->print("}}}},\n");
        }
        write_memory(tid_of_row(row_names.size()));
        write_arrows();
        name_rows(row_names);
    }

private:
    /// Each is a JSON string, or empty.
    struct Title {
        std::string name;
        std::string kinds;
    };

    [[nodiscard]] Microseconds at(Ticks time) const { return {report_->nanoseconds(time)}; }

    [[nodiscard]] std::string name_of(NodeId node) const {
        return node == host_node ? "host" : std::ranges::find(report_->workers, node, &WorkerInfo::node)->name;
    }

    /// Spans are added in the order in which they are written, the nodes first.
    std::vector<std::string> assign_rows() {
        std::vector<Rows::Track> workers;
        for (const WorkerInfo& worker : report_->workers) workers.push_back(rows_.track(worker.name));
        for (const Index index : timeline_->order) {
            const Node& node = timeline_->nodes[index];
            const bool has_worker = node.worker != no_worker;
            rows_.add(has_worker ? workers[node.worker]
                                 : rows_.track(node.is_task() ? "inline" : std::string{node.category()}),
                      node.run);
        }
        for (const auto& [index, extras] : timeline_->extras) {
            const Node& node = timeline_->nodes[index];
            if (node.id == none) continue;
            for (const std::uint16_t member : extras.team) rows_.add(workers[member], node.run);
        }
        for (const auto& [copy, handle] : timeline_->copies)
            rows_.add(rows_.track(fmt::format("{} to {}", name_of(copy->from), name_of(copy->to))), copy->interval);
        for (const Waited* wait : timeline_->waits) rows_.add(rows_.track("program"), {wait->start, wait->header.time});
        return rows_.assign();
    }
    /// As on Linux, which Perfetto assumes, no two processes share one and none is the id of a process.
    [[nodiscard]] std::size_t tid_of_row(std::size_t row) const {
        return (row + 1) * static_cast<std::size_t>(report_->ranks) + static_cast<std::size_t>(pid_);
    }
    [[nodiscard]] std::size_t tid_of(std::size_t span) const { return tid_of_row(rows_.row_of(span)); }

    void name_rows(const std::vector<std::string>& names) {
        open_description("process_name");
        out_->print("\"name\":\"rank {}\"}}}},\n", pid_);
        const auto name_row = [this](std::size_t tid, std::string_view name) {
            out_->print("{{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":{0},\"tid\":{1},\"args\":{{\"name\":{2}}}}},\n"
                        "{{\"ph\":\"M\",\"name\":\"thread_sort_index\",\"pid\":{0},\"tid\":{1},"
                        "\"args\":{{\"sort_index\":{1}}}}},\n",
                        pid_, tid, json_string(name));
        };
        for (std::size_t row = 0; row < names.size(); ++row) name_row(tid_of_row(row), names[row]);
        if (!timeline_->evictions.empty()) name_row(tid_of_row(names.size()), "evictions");
    }

    void open_description(std::string_view name) {
        out_->print(R"({{"ph":"M","name":"{}","pid":{},"args":{{)", name, pid_);
    }

    void open_span(std::string_view category, std::string_view quoted_name, Interval interval) {
        const Microseconds start = at(interval.start);
        out_->print(R"({{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},"dur":{},"args":{{)", category,
                    quoted_name, pid_, tid_of(spans_++), start,
                    Microseconds{at(interval.end).nanoseconds - start.nanoseconds});
    }

    void describe_run() {
        const Config& config = report_->config;
        open_description("run");
        out_->print("\"scheduler\":{},\"window\":{},\"virtual\":{},\"end\":{},\"nodes\":{},\"lost_tasks\":{}{}}}}},\n",
                    json_string(config.make_scheduler ? "custom" : config.scheduler), config.window,
                    report_->is_virtual, at(report_->end), timeline_->order.size(), report_->lost_tasks,
                    report_->is_full ? ",\"full\":true" : "");
        for (const WorkerInfo& worker : report_->workers) {
            const Rates& rates = worker.rates;
            open_description("worker");
            out_->print(R"("id":{},"name":{},"kind":{},"model":{},"node":{},"memory":{},"flops":{},"memory_rate":{},)"
                        "\"link_rate\":{},\"launch_seconds\":{},\"transfer_seconds\":{}}}}},\n",
                        worker.id, json_string(worker.name), json_string(worker.kind.name()), json_string(worker.model),
                        worker.node, worker.memory, finite_or_zero(rates.flops), finite_or_zero(rates.memory_bytes),
                        finite_or_zero(rates.link_bytes), finite_or_zero(rates.launch_seconds),
                        finite_or_zero(rates.transfer_seconds));
        }
    }

    void describe_handles() {
        for (const Timeline::Handle& handle : timeline_->handles) {
            if (handle.id == none) continue;
            open_description("handle");
            out_->print(R"("id":{},"bytes":{})", handle.id, handle.bytes);
            write_flag("borrowed", handle.borrowed);
            write_handle("parent", handle.parent);
            out_->print("}}}},\n");
        }
    }

    void write_flag(std::string_view key, bool is_set) {
        if (is_set) out_->print(R"(,"{}":true)", key);
    }
    void write_handle(std::string_view key, Index handle) {
        if (handle != none) out_->print(R"(,"{}":{})", key, timeline_->handles[handle].id);
    }
    void write_list(std::string_view key, const auto& elements, const auto& value_of) {
        if (elements.empty()) return;
        out_->print(R"(,"{}":)", key);
        char separator = '[';
        for (const auto& element : elements) out_->print("{}{}", std::exchange(separator, ','), value_of(element));
        out_->print("]");
    }

    const Title& title_of(const Node& node) {
        const auto [found, is_new] = titles_.try_emplace(node.title().data());
        if (!is_new) return found->second;
        found->second.name = json_string(node.title());
        if (const auto kinds = report_->kinds.find(node.title()); node.is_task() && kinds != report_->kinds.end())
            found->second.kinds = json_string(fmt::to_string(fmt::join(kinds->second, " ")));
        return found->second;
    }

    void write_kinds(const Node& node) {
        const std::string& kinds = node.kind == NodeKind::task_on_kind && node.worker != no_worker
                                       ? json_string(report_->workers[node.worker].kind.name())
                                       : title_of(node).kinds;
        if (!kinds.empty() && kinds != R"("cpu")") out_->print(R"(,"kinds":{})", kinds);
        write_flag("pinned", node.kind == NodeKind::task_on_worker);
    }

    void write_node(Index index) {
        const Node& node = timeline_->nodes[index];
        open_span(node.category(), title_of(node).name, node.run);
        out_->print(R"("id":{})", node.id);
        if (node.worker != no_worker) out_->print(R"(,"worker":{})", node.worker);
        out_->print(R"(,"submit":{},"ready":{})", at(node.submit), at(node.ready));
        if (node.priority != 0) out_->print(R"(,"priority":{})", node.priority);
        if (finite_or_zero(node.flops) > 0) out_->print(R"(,"flops":{})", node.flops);
        write_list("data", node.uses, [this](Node::Use use) { return timeline_->handles[use.handle].id; });
        if (!node.uses.empty()) {
            constexpr std::string_view letters = "rwucas";
            std::string modes;
            for (const Node::Use use : node.uses) modes += letters[static_cast<std::size_t>(use.mode)];
            out_->print(R"(,"modes":"{}")", modes);
        }
        write_list("after", node.after, [this](Index other) { return timeline_->nodes[other].id; });
        write_kinds(node);
        if (node.batch > 1) out_->print(R"(,"batch":{})", node.batch);
        if (node.outcome != Outcome::done)
            out_->print(R"(,"outcome":"{}")", node.outcome == Outcome::failed ? "failed" : "skipped");
        if (const auto extras = timeline_->extras.find(index); extras != timeline_->extras.end())
            write_extras(extras->second);
        out_->print("}}}},\n");
    }

    void write_extras(const NodeExtras& extras) {
        if (!extras.error.empty()) out_->print(R"(,"error":{})", json_string(extras.error));
        if (extras.stands_for > 1) out_->print(R"(,"stands_for":{})", extras.stands_for);
        write_list("team", extras.team, std::identity{});
        if (extras.bytes > 0) out_->print(R"(,"bytes":{})", extras.bytes);
        write_list("peers", extras.peers, std::identity{});
        write_list("messages", extras.messages, std::identity{});
    }

    void write_team(const Node& node, const NodeExtras& extras) {
        if (node.id == none) return;
        for (const std::uint16_t member : extras.team) {
            open_span("team", title_of(node).name, node.run);
            out_->print("\"task\":{},\"worker\":{}}}}},\n", node.id, member);
        }
    }

    void write_copy(const Copied& copy, Index handle) {
        open_span("copy",
                  copy.from == host_node ? R"("upload")"
                  : copy.to == host_node ? R"("download")"
                                         : R"("peer")",
                  copy.interval);
        out_->print(R"("from":{},"to":{},"bytes":{})", copy.from, copy.to, copy.bytes);
        write_handle("handle", handle);
        write_flag("staged", copy.staged);
        write_flag("failed", copy.failed);
        out_->print("}}}},\n");
    }

    void write_memory(std::size_t evictions_tid) {
        for (const auto& [eviction, handle] : timeline_->evictions) {
            out_->print(R"({{"ph":"i","cat":"eviction","name":"eviction","pid":{},"tid":{},"ts":{},"s":"t",)"
                        R"("args":{{"node":{},"bytes":{})",
                        pid_, evictions_tid, at(eviction->header.time), eviction->header.place, eviction->bytes);
            write_handle("handle", handle);
            out_->print("}}}},\n");
        }
        std::map<NodeId, std::string> names;
        for (const MemoryUsed* use : timeline_->memory_use) {
            const NodeId node = use->header.place;
            const auto [name, is_new] = names.try_emplace(node);
            if (is_new) name->second = json_string("memory of " + name_of(node));
            out_->print(R"({{"ph":"C","cat":"memory","name":{},"pid":{},"id":{},"ts":{},"args":{{"bytes":{}}}}},)"
                        "\n",
                        name->second, pid_, node, at(use->header.time), use->bytes);
        }
    }

    /// An end of an arrow belongs to the span that encloses it.
    void write_arrow_end(std::string_view name, std::uint64_t id, const Node& node, bool is_head) {
        out_->print(R"({{"ph":{},"cat":"flow","name":"{}","id":{},"pid":{},"tid":{},"ts":{},"args":{{}}}},)"
                    "\n",
                    is_head ? R"("f","bp":"e")" : R"("s")", name, id, pid_, tid_of(node.id), at(node.run.start));
    }

    void write_arrows() {
        for (const auto& [index, extras] : timeline_->extras) {
            const Node& node = timeline_->nodes[index];
            if (node.id == none) continue;
            for (const std::uint64_t number : extras.messages)
                write_arrow_end("message", number, node, node.kind == NodeKind::receive);
        }
        // They would take most of a large file, and nobody could follow them.
        constexpr std::uint64_t most_arrows = 100'000;
        std::size_t edges = 0;
        for (const Index index : timeline_->order) edges += timeline_->nodes[index].after.size();
        if (edges > most_arrows) return;
        std::uint64_t id = most_arrows * static_cast<std::uint64_t>(pid_);
        for (const Index index : timeline_->order) {
            for (const Index earlier : timeline_->nodes[index].after) {
                write_arrow_end("after", ++id, timeline_->nodes[earlier], false);
                write_arrow_end("after", id, timeline_->nodes[index], true);
            }
        }
    }

    const Report* report_;
    const Timeline* timeline_;
    Output* out_;
    int pid_;
    Rows rows_;
    std::size_t spans_ = 0; ///< Written so far.
    std::unordered_map<const char*, Title> titles_;
};

} // namespace

const Format chrome_format{
    [](int ranks) {
        return fmt::format(R"({{"metadata":{{"format":"yoke-trace","version":1,"ranks":{}}},)"
                           "\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n",
                           ranks);
    },
    [](const Report& report, Output& output) {
        ChromeWriter{report, output}.write();
    },
    "{\"ph\":\"M\",\"name\":\"end\",\"pid\":0,\"args\":{}}\n]}\n",
};

} // namespace yoke::trace
