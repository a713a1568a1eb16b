#include "trace/order.hpp"

#include "trace/fields.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace yoke::cli {

void match_messages(Trace& trace, std::vector<MessageEnd> sends, std::span<const MessageEnd> receives) {
    std::ranges::sort(sends, {}, &MessageEnd::number);
    for (const MessageEnd& receive : receives) {
        const auto send = std::ranges::lower_bound(sends, receive.number, {}, &MessageEnd::number);
        if (send != sends.end() && send->number == receive.number)
            trace.messages.push_back({send->node, receive.node, receive.bytes});
    }
}

void order_nodes(Trace& trace) {
    enum class State : std::uint8_t { unseen, open, placed };
    struct Visit {
        Index node;
        std::size_t next_input = 0;
    };
    std::vector<State> states(trace.nodes.size());
    std::vector<Visit> path;
    const auto open = [&](Index node) {
        if (states[node] == State::open) {
            throw Damage{fmt::format("node {} of rank {} waits for itself, through messages", trace.nodes[node].id,
                                     trace.ranks[trace.nodes[node].rank].number)};
        }
        if (states[node] == State::placed) return;
        states[node] = State::open;
        path.push_back({node});
    };

    trace.order.reserve(trace.nodes.size());
    for (Index first = 0; first < trace.nodes.size(); ++first) {
        for (open(first); !path.empty();) {
            const Index node = path.back().node;
            const std::size_t input = path.back().next_input++;
            const auto after = trace.after[node];
            if (input < after.size()) {
                open(after[input]);
            } else if (const auto messages = trace.messages_to(node); input - after.size() < messages.size()) {
                open(messages[input - after.size()].send);
            } else {
                states[node] = State::placed;
                trace.order.push_back(node);
                path.pop_back();
            }
        }
    }
}

} // namespace yoke::cli
