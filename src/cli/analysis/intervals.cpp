#include "analysis/intervals.hpp"

#include <algorithm>

namespace yoke::cli {

Intervals::Intervals(std::vector<Span> spans) {
    std::erase_if(spans, [](Span span) { return span.length() <= 0; });
    if (!std::ranges::is_sorted(spans, {}, &Span::start)) std::ranges::sort(spans, {}, &Span::start);
    for (const Span span : spans) {
        if (spans_.empty() || span.start > spans_.back().end) spans_.push_back(span);
        spans_.back().end = std::max(spans_.back().end, span.end);
    }
    for (const Span span : spans_) before_.push_back(before_.back() + span.length());
}

const Span* Intervals::last_before(Time time) const {
    const auto next = std::ranges::lower_bound(spans_, time, {}, &Span::start);
    return next == spans_.begin() ? nullptr : &*(next - 1);
}

Time Intervals::length_until(Time time) const {
    const Span* last = last_before(time);
    return last ? before_[static_cast<std::size_t>(last - spans_.data())] + std::min(last->end, time) - last->start : 0;
}

Intervals Intervals::without(const Intervals& other) const {
    std::vector<Span> rest;
    auto hole = other.spans_.begin();
    for (Span span : spans_) {
        for (; hole != other.spans_.end() && hole->start < span.end; ++hole) {
            rest.push_back({span.start, hole->start});
            span.start = std::max(span.start, hole->end);
            if (hole->end > span.end) break; // it may reach into the next one too
        }
        rest.push_back(span);
    }
    return Intervals{std::move(rest)};
}

} // namespace yoke::cli
