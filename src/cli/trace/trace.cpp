#include "trace/trace.hpp"

#include <algorithm>

namespace yoke::cli {
namespace {

std::string on_rank(const Trace& trace, const std::string& name, Index rank) {
    return trace.ranks.size() > 1 ? name + " of rank " + std::to_string(trace.ranks[rank].number) : name;
}

} // namespace

std::span<const Trace::Message> Trace::messages_to(Index node) const {
    if (nodes[node].role != Role::receive) return {};
    const auto found = std::ranges::equal_range(messages, node, {}, &Message::receive);
    return {found.begin(), found.end()};
}

std::string Trace::worker_name(Index worker) const {
    return on_rank(*this, workers[worker].name, workers[worker].rank);
}

std::string Trace::memory_name(Index memory) const {
    return on_rank(*this, memories[memory].name, memories[memory].rank);
}

} // namespace yoke::cli
