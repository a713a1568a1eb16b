#pragma once

#include "analysis/analysis.hpp"

namespace yoke::cli {

enum class Limit : std::uint8_t {
    nothing,
    work,
    dependencies,
    long_task,
    commuting,
    imbalance,
    waits,
    window,
    copies,
    memory,
    messages,
    overhead,
    delay,
    program,
};

/// What limited a run, in words.
struct Verdict {
    Limit limit;
    std::string sentence;
    std::string advice;
};

Verdict judge(const Analysis& analysis);

/// What a reader must know before trusting any figure: lost events, failed tasks, virtual time.
std::vector<std::string> caveats(const Trace& trace);

} // namespace yoke::cli
