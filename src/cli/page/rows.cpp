#include "page/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace yoke::cli {
namespace {

struct Bar {
    Span span;
    std::size_t type;  ///< It decides the colour.
    double detail = 0; ///< A task's id, or a copy's bytes.
};

/// Puts each bar in the first lane that is free. Past a few lanes, only the part that sticks out is kept.
std::vector<std::vector<Bar>> into_lanes(std::vector<Bar> bars) {
    constexpr std::size_t most_lanes = 6;
    const auto start = [](const Bar& bar) { return bar.span.start; };
    if (!std::ranges::is_sorted(bars, {}, start)) std::ranges::sort(bars, {}, start);
    std::vector<std::vector<Bar>> lanes;
    const auto free_at = [](const std::vector<Bar>& lane) { return lane.back().span.end; };
    for (Bar bar : bars) {
        const auto free = std::ranges::find_if(lanes, [&](const auto& lane) { return free_at(lane) <= start(bar); });
        if (free != lanes.end()) {
            free->push_back(bar);
        } else if (lanes.size() < most_lanes) {
            lanes.push_back({bar});
        } else if (auto& first = *std::ranges::min_element(lanes, {}, free_at); free_at(first) < bar.span.end) {
            bar.span.start = free_at(first);
            first.push_back(bar);
        }
    }
    return lanes;
}

class RowWriter {
public:
    RowWriter(const Analysis& analysis, OutputFile& out) : run_{analysis}, trace_{analysis.trace}, out_{out} {}

    void write() {
        std::vector<std::vector<Bar>> on_program(trace_.ranks.size());
        for (Index node = 0; node < trace_.nodes.size(); ++node) {
            const Trace::Node& traced = trace_.nodes[node];
            if (traced.worker == none && (traced.role == Trace::Role::task || traced.role == Trace::Role::guard))
                on_program[traced.rank].push_back(task_bar(node));
        }
        std::vector<Bar> path;
        for (const Index node : run_.path.tasks) path.push_back(task_bar(node));

        out_.write(R"({"path":)");
        write_lanes(std::move(path));
        out_.write(R"(,"ranks":)");
        write_each(trace_.ranks.size(), [&](Index rank) { write_rank(rank, std::move(on_program[rank])); });
        out_.write(R"(,"workers":)");
        write_each(trace_.workers.size(), [&](Index worker) { write_worker(worker); });
        out_.write(R"(,"memories":)");
        write_each(trace_.memories.size(), [&](Index memory) { write_use(trace_.memories[memory].use); });
        out_.write(R"(,"links":)");
        write_links();
        out_.write("}");
    }

private:
    [[nodiscard]] Bar task_bar(Index node) const {
        const Trace::Node& task = trace_.nodes[node];
        return {task.span, std::size_t{task.name} * 2 + (run_.path.includes[node] ? 1 : 0),
                static_cast<double>(task.id)};
    }

    void write_each(std::size_t count, const auto& write_one) {
        out_.write("[");
        for (Index index = 0; index < count; ++index) {
            if (index > 0) out_.write(",");
            write_one(index);
        }
        out_.write("]");
    }

    /// Four numbers for each bar. Starts and details are differences, which have few digits.
    void write_lanes(std::vector<Bar> bars) {
        const auto lanes = into_lanes(std::move(bars));
        write_each(lanes.size(), [&](Index lane) {
            Bar last{{0, run_.schedule.run.start}, 0};
            write_each(lanes[lane].size(), [&](Index index) {
                const Bar& bar = lanes[lane][index];
                write_numbers({bar.span.start - last.span.end, bar.span.length(), static_cast<double>(bar.type),
                               bar.detail - last.detail});
                last = bar;
            });
        });
    }

    void write_numbers(std::initializer_list<double> numbers) {
        text_.clear();
        for (const double number : numbers) {
            const fmt::format_int digits{static_cast<std::int64_t>(number)};
            text_.append(digits.data(), digits.size()).push_back(',');
        }
        text_.pop_back();
        out_.write(text_);
    }

    void write_rank(Index rank, std::vector<Bar> on_program) {
        std::vector<Bar> idle;
        for (std::size_t cause = 0; cause < Idle::causes; ++cause) {
            for (const Span span : run_.idle.ranks[rank].at(cause).spans()) idle.push_back({span, cause});
        }
        std::vector<Bar> waits;
        const Intervals full_window{trace_.ranks[rank].window_waits};
        for (const Span span : run_.schedule.waits[rank].spans())
            waits.push_back({span, full_window.length_within(span) > 0 ? 1U : 0U});

        out_.write(R"({"idle":)");
        write_lanes(std::move(idle));
        out_.write(R"(,"waits":)");
        write_lanes(std::move(waits));
        out_.write(R"(,"inline":)");
        write_lanes(std::move(on_program));
        out_.write("}");
    }

    void write_worker(Index worker) {
        std::vector<Bar> tasks;
        for (const Trace::Stint& stint : run_.schedule.workers[worker].stints) tasks.push_back(task_bar(stint.node));
        std::vector<Bar> idle;
        for (const auto& [span, cause] : run_.idle.workers[worker].own) idle.push_back({span, cause});

        out_.write(R"({"tasks":)");
        write_lanes(std::move(tasks));
        out_.write(R"(,"idle":)");
        write_lanes(std::move(idle));
        out_.write("}");
    }

    /// Two differences for each sample.
    void write_use(std::span<const Trace::Memory::Sample> use) {
        Trace::Memory::Sample last{run_.schedule.run.start, 0};
        write_each(use.size(), [&](Index index) {
            write_numbers({use[index].time - last.time, use[index].bytes - last.bytes});
            last = use[index];
        });
    }

    /// All the messages to a rank share a row, which has no source.
    void write_links() {
        std::map<std::pair<Index, Index>, std::vector<Bar>> rows;
        for (const Totals::Link& link : run_.totals.links) {
            std::vector<Bar>& bars = rows[{link.to, link.joins_ranks ? none : link.from}];
            for (const auto& [span, bytes, is_reload] : link.passages)
                bars.push_back({span, link.joins_ranks ? 2U : is_reload ? 1U : 0U, bytes});
        }
        auto row = rows.begin();
        write_each(rows.size(), [&](Index /*index*/) {
            const auto [to, from] = row->first;
            out_.write(
                fmt::format(R"({{"to":{},"from":{},"lanes":)", to, from == none ? "null" : std::to_string(from)));
            write_lanes(std::move((row++)->second));
            out_.write("}");
        });
    }

    const Analysis& run_;
    const Trace& trace_;
    OutputFile& out_;
    std::string text_;
};

} // namespace

void write_rows(const Analysis& analysis, OutputFile& out) {
    RowWriter{analysis, out}.write();
}

} // namespace yoke::cli
