#pragma once

#include "trace/trace.hpp"

namespace yoke::cli {

/// A set of moments.
class Intervals {
public:
    Intervals() = default;
    /// The union of spans in any order.
    explicit Intervals(std::vector<Span> spans);

    /// In order, apart from each other, and not empty.
    [[nodiscard]] std::span<const Span> spans() const { return spans_; }
    [[nodiscard]] Time length() const { return before_.back(); }
    [[nodiscard]] Time length_within(Span span) const { return length_until(span.end) - length_until(span.start); }
    /// The last that starts before `time`, or null.
    [[nodiscard]] const Span* last_before(Time time) const;
    [[nodiscard]] Intervals without(const Intervals& other) const;

private:
    [[nodiscard]] Time length_until(Time time) const;

    std::vector<Span> spans_;
    std::vector<Time> before_{0}; ///< The total length before each span, and after the last.
};

} // namespace yoke::cli
