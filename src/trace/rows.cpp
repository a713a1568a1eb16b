#include "trace/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <queue>

namespace yoke::trace {

Rows::Track Rows::track(const std::string& name) {
    const auto [found, is_new] = tracks_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return found->second;
}

std::vector<std::string> Rows::assign() {
    std::vector<std::vector<Span*>> by_track(names_.size());
    for (Span& span : spans_) by_track[span.track].push_back(&span);

    std::vector<std::string> rows;
    for (Track track = 0; track < names_.size(); ++track) {
        std::ranges::sort(by_track[track], {}, [](const Span* span) {
            return std::pair{span->interval.start, span->interval.end};
        });
        using Busy = std::pair<Ticks, std::uint32_t>; // until when, and the row
        std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busy;
        std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> free;
        for (Span* span : by_track[track]) {
            for (; !busy.empty() && busy.top().first <= span->interval.start; busy.pop()) free.push(busy.top().second);
            if (free.empty()) {
                free.push(static_cast<std::uint32_t>(rows.size()));
                rows.push_back(busy.empty() ? names_[track] : fmt::format("{} ({})", names_[track], busy.size() + 1));
            }
            span->row = free.top();
            free.pop();
            busy.emplace(span->interval.end, span->row);
        }
    }
    return rows;
}

} // namespace yoke::trace
