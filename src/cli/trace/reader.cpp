#include "trace/reader.hpp"

#include "trace/events.hpp"
#include "trace/limits.hpp"
#include "trace/order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <set>
#include <unordered_map>

namespace yoke::cli {
namespace {

constexpr double newest_version = 1;

Time time_at(const Fields& fields, std::string_view key, std::optional<double> otherwise = std::nullopt) {
    return std::round(fields.number(key, 0, limits::microseconds, otherwise) * 1e3);
}

Span span_of(const Fields& event) {
    const Time start = time_at(event, "ts");
    const Time end = start + time_at(event, "dur");
    if (end > limits::microseconds * 1e3) throw Damage{"the event ends after more than a hundred days"};
    return {start, end};
}

double bytes_at(const Fields& args, std::string_view key = "bytes") {
    return std::floor(args.number(key, 0, limits::bytes, 0));
}

std::optional<Trace::Role> role_named(std::string_view category) {
    if (category == "task") return Trace::Role::task;
    if (category == "join") return Trace::Role::join;
    if (category == "send") return Trace::Role::send;
    if (category == "receive") return Trace::Role::receive;
    if (category == "acquire") return Trace::Role::guard;
    return std::nullopt;
}

Mode mode_named(char letter) {
    switch (letter) {
    case 'r': return Mode::read;
    case 'w': return Mode::write;
    case 'u': return Mode::read_write;
    case 'c': return Mode::commute;
    case 'a': return Mode::reduce;
    case 's': return Mode::scratch;
    default: throw Damage{R"("modes" has a letter that is not one of "rwucas")"};
    }
}

/// The end of one of the trace's lists that belongs to the rank being read, whose ids count from `first`.
struct Tail {
    std::size_t first;
    std::size_t end;

    [[nodiscard]] std::size_t size() const { return end - first; }
    [[nodiscard]] Index at(double id) const { return static_cast<Index>(first + static_cast<std::size_t>(id)); }
    [[nodiscard]] Index at(const Fields& args, std::string_view key) const { return at(args.index(key, size())); }
    [[nodiscard]] Index at_or_none(const Fields& args, std::string_view key) const {
        return args.has(key) ? at(args, key) : none;
    }
    void expect_next(const Fields& args) const {
        if (const Index id = args.index("id", none); id != size())
            throw Damage{fmt::format("\"id\" is {} where {} is due", id, size())};
    }
};

class Builder final : public EventSink {
public:
    explicit Builder(Trace& trace) : trace_{trace} {}

    void metadata(const Fields& fields) override {
        if (fields.text("format", "") != "yoke-trace") throw Damage{foreign_trace};
        if (const double version = fields.number("version", 1, DBL_MAX); version > newest_version) {
            throw Damage{
                fmt::format("the trace has version {}, and this Yoke reads up to version {}", version, newest_version)};
        }
        declared_ranks_ = fields.index("ranks", limits::ranks + 1);
    }

    void event(const Fields& event, const Fields& args) override {
        if (++events_ > limits::events) throw Damage{fmt::format("there are over {} events", limits::events)};
        const std::string_view phase = event.text("ph", "");
        const std::string_view what = event.text(phase == "M" ? "name" : "cat", "");
        has_ended_ = phase == "M" && what == "end";
        if (phase == "M" && what == "run") return begin_rank(event, args);
        if (trace_.ranks.empty() && !declared_ranks_) throw Damage{foreign_trace};

        const Reader reader = reader_for(phase, what);
        if (!reader) return;
        if (trace_.ranks.empty() || event.index("pid", none) != rank().number)
            throw Damage{R"(the event does not follow the "run" event of its rank)"};
        (this->*reader)(event, args);
    }

    void finish() override {
        if (!declared_ranks_) throw Damage{foreign_trace};
        if (!has_ended_) throw Damage{R"(the trace is cut short: its last event is not "end")"};
        end_rank();
        if (trace_.ranks.size() > declared_ranks_ || trace_.ranks.empty())
            throw Damage{fmt::format("the trace has {} ranks, and says {}", trace_.ranks.size(), *declared_ranks_)};
        trace_.untraced_ranks = *declared_ranks_ - trace_.ranks.size();
        std::ranges::stable_sort(trace_.copies, {}, [](const Trace::Copy& copy) { return copy.span.start; });
        for (Trace::Memory& memory : trace_.memories)
            std::ranges::stable_sort(memory.use, {}, &Trace::Memory::Sample::time);
        match_messages(trace_, std::move(sends_), receives_);
        order_nodes(trace_);
    }

private:
    using Reader = void (Builder::*)(const Fields& event, const Fields& args);

    /// Null for the events that are only for viewers, and for those of later releases.
    static Reader reader_for(std::string_view phase, std::string_view what) {
        if (phase == "X" && role_named(what)) return &Builder::read_node;
        if (phase == "X" && what == "copy") return &Builder::read_copy;
        if (phase == "X" && what == "wait") return &Builder::read_wait;
        if (phase == "X" && what == "team") return &Builder::read_team;
        if (phase == "M" && what == "handle") return &Builder::read_handle;
        if (phase == "M" && what == "worker") return &Builder::read_worker;
        if (phase == "C" && what == "memory") return &Builder::read_memory_use;
        if (phase == "i" && what == "eviction") return &Builder::read_eviction;
        return nullptr;
    }

    Trace::Rank& rank() { return trace_.ranks.back(); }
    [[nodiscard]] Index rank_index() const { return static_cast<Index>(trace_.ranks.size() - 1); }
    [[nodiscard]] Tail workers() const { return {first_worker_, trace_.workers.size()}; }
    [[nodiscard]] Tail memories() const { return {trace_.ranks.back().host, trace_.memories.size()}; }
    [[nodiscard]] Tail handles() const { return {first_handle_, trace_.handles.size()}; }
    [[nodiscard]] Tail nodes() const { return {first_node_, trace_.nodes.size()}; }

    Index intern(std::string_view name) {
        const auto [entry, is_new] = names_.try_emplace(std::string{name}, static_cast<Index>(names_.size()));
        if (is_new) trace_.names.emplace_back(name);
        return entry->second;
    }

    void begin_rank(const Fields& event, const Fields& args) {
        end_rank();
        const Index number = event.index("pid", limits::ranks);
        if (!rank_numbers_.insert(number).second) throw Damage{fmt::format("rank {} comes twice", number)};
        trace_.ranks.push_back({.number = number,
                                .host = static_cast<Index>(trace_.memories.size()),
                                .scheduler = std::string{args.text("scheduler")},
                                .window = static_cast<std::size_t>(std::min(args.number("window", 1, DBL_MAX), 1e18)),
                                .is_virtual = args.flag("virtual"),
                                .is_full = args.flag("full"),
                                .end = time_at(args, "end"),
                                .lost_tasks = args.number("lost_tasks", 0, 0x1p64, 0)});
        trace_.memories.push_back({.rank = rank_index(), .name = "host"});
        declared_nodes_ = args.index("nodes", limits::events + 1);
        first_worker_ = trace_.workers.size();
        first_handle_ = trace_.handles.size();
        first_node_ = trace_.nodes.size();
    }

    void end_rank() {
        if (trace_.ranks.empty() || nodes().size() == declared_nodes_) return;
        throw Damage{fmt::format("rank {} has {} graph nodes, and its \"run\" event says {}", rank().number,
                                 nodes().size(), declared_nodes_)};
    }

    void read_worker(const Fields& /*event*/, const Fields& args) {
        workers().expect_next(args);
        if (trace_.workers.size() == limits::workers)
            throw Damage{fmt::format("there are over {} workers", limits::workers)};
        const auto rate = [&](std::string_view key) { return args.number(key, 0, DBL_MAX, 0); };
        const Trace::Worker& worker = trace_.workers.emplace_back(
            Trace::Worker{.rank = rank_index(),
                          .memory = memories().at(args.index("node", memories().size() + 1)),
                          .name = std::string{args.text("name")},
                          .kind = std::string{args.text("kind")},
                          .model = std::string{args.text("model")},
                          .rates = {rate("flops"), rate("memory_rate"), rate("link_rate"), rate("launch_seconds"),
                                    rate("transfer_seconds")}});
        if (worker.memory == trace_.memories.size())
            trace_.memories.push_back(
                {.rank = rank_index(), .name = worker.name, .capacity = bytes_at(args, "memory")});
    }

    void read_handle(const Fields& /*event*/, const Fields& args) {
        handles().expect_next(args);
        const Index parent = handles().at_or_none(args, "parent");
        const Index root = parent == none ? static_cast<Index>(trace_.handles.size()) : trace_.handles[parent].root;
        trace_.handles.push_back({bytes_at(args), root, args.flag("borrowed")});
    }

    void read_node(const Fields& event, const Fields& args) {
        nodes().expect_next(args);
        const Span span = span_of(event);
        const std::string_view outcome = args.text("outcome", "");
        const Trace::Node node{
            .span = span,
            .submit = std::min(time_at(args, "submit"), span.start),
            .id = static_cast<Index>(nodes().size()),
            .rank = rank_index(),
            .name = intern(event.text("name")),
            .worker = workers().at_or_none(args, "worker"),
            .kinds = intern(args.text("kinds", "cpu")),
            .stands_for = static_cast<std::uint32_t>(args.number("stands_for", 1, UINT32_MAX, 1)),
            .priority = static_cast<int>(args.number("priority", INT_MIN, INT_MAX, 0)),
            .flops = static_cast<float>(std::clamp(args.number("flops", -DBL_MAX, DBL_MAX, 0), 0.0, 1e30)),
            .role = *role_named(event.text("cat")),
            .outcome = outcome == "failed"    ? Trace::Outcome::failed
                       : outcome == "skipped" ? Trace::Outcome::skipped
                                              : Trace::Outcome::done,
            .is_pinned = args.flag("pinned")};
        if (node.worker != none && node.role != Trace::Role::task) throw Damage{"only a task has a \"worker\""};
        if (trace_.first_error.empty()) trace_.first_error = args.text("error", "");

        for (const double id : args.indices("after", node.id)) trace_.after.add(nodes().at(id));
        trace_.after.end_list();
        read_operands(args);
        if (node.role == Trace::Role::send || node.role == Trace::Role::receive) {
            for (const double number : args.indices("messages", 0x1p53)) {
                (node.role == Trace::Role::send ? sends_ : receives_)
                    .push_back({number, nodes().at(node.id), bytes_at(args)});
            }
        }
        trace_.nodes.push_back(node);
    }

    void read_operands(const Fields& args) {
        const auto data = args.indices("data", static_cast<double>(handles().size()));
        const std::string_view modes = args.text("modes", "");
        if (data.size() != modes.size()) throw Damage{R"("data" and "modes" differ in length)"};
        for (std::size_t index = 0; index < data.size(); ++index)
            trace_.operands.add({handles().at(data[index]), mode_named(modes[index])});
        trace_.operands.end_list();
    }

    void read_team(const Fields& event, const Fields& args) {
        trace_.team_stints.push_back({span_of(event), nodes().at(args, "task"), workers().at(args, "worker")});
    }

    void read_wait(const Fields& event, const Fields& /*args*/) {
        rank().waits.push_back(span_of(event));
        if (event.text("name") == "window") rank().window_waits.push_back(span_of(event));
    }

    void read_copy(const Fields& event, const Fields& args) {
        trace_.copies.push_back({span_of(event), memories().at(args, "from"), memories().at(args, "to"),
                                 handles().at_or_none(args, "handle"), bytes_at(args)});
    }

    void read_eviction(const Fields& event, const Fields& args) {
        trace_.memories[memories().at(args, "node")].evictions.push_back(
            {time_at(event, "ts"), handles().at_or_none(args, "handle"), bytes_at(args)});
    }

    void read_memory_use(const Fields& event, const Fields& args) {
        trace_.memories[memories().at(event, "id")].use.push_back({time_at(event, "ts"), bytes_at(args)});
    }

    Trace& trace_;
    std::optional<std::size_t> declared_ranks_; ///< Empty until the metadata has been read.
    std::size_t declared_nodes_ = 0;
    std::size_t first_worker_ = 0;
    std::size_t first_handle_ = 0;
    std::size_t first_node_ = 0;
    std::size_t events_ = 0;
    bool has_ended_ = false;
    std::set<Index> rank_numbers_;
    std::unordered_map<std::string, Index> names_;
    std::vector<MessageEnd> sends_;
    std::vector<MessageEnd> receives_;
};

} // namespace

Trace read_trace(const std::filesystem::path& path) {
    Trace trace;
    Builder builder{trace};
    read_events(path, builder);
    return trace;
}

} // namespace yoke::cli
