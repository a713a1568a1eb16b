// The task graph in the DOT language.

#include "trace/formats.hpp"

namespace yoke::trace {
namespace {

/// For the inside of a quoted label, where Graphviz gives meaning to backslashes and to HTML's entities.
std::string label_text(std::string_view text) {
    constexpr std::size_t longest = 200;
    std::string label;
    for (const char letter : valid_utf8(text.substr(0, longest))) {
        if (letter == '"' || letter == '\\') label += '\\';
        label += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
        if (letter == '&') label += "amp;";
    }
    return label;
}

/// A pale colour of a hue that is the same on all ranks.
double hue_of(std::string_view name) {
    constexpr std::size_t hues = 997;
    return static_cast<double>(std::hash<std::string_view>{}(name) % hues) / hues;
}

void write_graph(const Report& report, Output& out) {
    const Timeline& timeline = report.timeline;
    if (report.is_full) {
        out.print("  r{0}_lost [shape=note, label=\"{1} later tasks of rank {0} are missing\"];\n", report.rank,
                  report.lost_tasks);
    }
    std::unordered_map<std::string_view, std::string> labels;
    const auto label_of = [&](std::string_view text) -> const std::string& {
        const auto [found, is_new] = labels.try_emplace(text);
        if (is_new) found->second = label_text(text);
        return found->second;
    };
    for (const Index index : timeline.order) {
        const Node& node = timeline.nodes[index];
        if (node.is_join()) {
            out.print("  r{}_{} [shape=point];\n", report.rank, node.id);
        } else {
            out.print("  r{}_{} [label=\"{}\\n#{}{}{}\", fillcolor=\"{:.3f} 0.3 1\"{}];\n", report.rank, node.id,
                      label_of(node.title()), node.id, node.worker == no_worker ? "" : " on ",
                      label_of(node.worker == no_worker ? "" : std::string_view{report.workers[node.worker].name}),
                      hue_of(node.title()),
                      node.outcome == Outcome::failed    ? ", color=red, penwidth=3"
                      : node.outcome == Outcome::skipped ? ", style=dashed"
                                                         : "");
        }
        for (const Index earlier : node.after)
            out.print("  r{0}_{1} -> r{0}_{2};\n", report.rank, timeline.nodes[earlier].id, node.id);
        const auto extras = timeline.extras.find(index);
        if (extras == timeline.extras.end()) continue;
        // Neither rank knows the other's ids, so their edges meet at a node for the message.
        for (const std::uint64_t number : extras->second.messages) {
            if (node.kind == NodeKind::send) {
                out.print("  r{}_{} -> m{} [style=dotted, arrowhead=none];\n", report.rank, node.id, number);
            } else {
                out.print("  m{} -> r{}_{} [style=dotted];\n", number, report.rank, node.id);
            }
            out.print("  m{} [shape=point];\n", number);
        }
    }
}

} // namespace

const Format graphviz_format{
    [](int /*ranks*/) { return std::string{"digraph tasks {\n  node [shape=box, style=filled];\n"}; },
    write_graph,
    "}\n",
};

} // namespace yoke::trace
