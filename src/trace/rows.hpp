#pragma once

#include "trace/clock.hpp"

#include <map>
#include <string>
#include <vector>

namespace yoke::trace {

/// Spreads the spans of each track over as few rows as keep them apart. Viewers cannot show spans that overlap.
class Rows {
public:
    using Track = std::uint32_t;

    /// Returns the same for the same name. Rows are in the order in which their tracks were first asked for.
    Track track(const std::string& name);
    void add(Track track, Interval interval) { spans_.push_back({interval, track}); }
    /// Call it once, after the last `add`. Returns the names of the rows.
    std::vector<std::string> assign();
    /// The row of the span that was added as number `index`.
    [[nodiscard]] std::uint32_t row_of(std::size_t index) const { return spans_[index].row; }

private:
    struct Span {
        Interval interval;
        Track track;
        std::uint32_t row = 0;
    };

    std::map<std::string, Track> tracks_;
    std::vector<std::string> names_;
    std::vector<Span> spans_;
};

} // namespace yoke::trace
