#include "allowance.hpp"

#include <numeric>

namespace yoke::mpi::detail {

bool Allowance::has_starved(Clock::duration time) {
    if (gateway_->busy_workers() > 0) {
        idle_since_.reset();
        return false;
    }
    const Clock::time_point now = Clock::now();
    if (!idle_since_) idle_since_ = now;
    return now - *idle_since_ >= time;
}

bool Allowance::admits_oldest(std::size_t bytes, std::uint64_t call) {
    // Part of a task's operands would be of no use.
    if (call != favoured_call_ && buffers_->used() + bytes > raised_limit_) {
        if (!has_starved(shortest_patience)) return false;
        const std::vector<std::uint64_t> counts = rt_->statistics().tasks;
        if (const std::uint64_t total = std::reduce(counts.begin(), counts.end()); total != tasks_run_) {
            tasks_run_ = total;
            patience_ = shortest_patience;
            idle_since_.reset();
        }
        if (!has_starved(patience_)) return false;
        patience_ = std::min(4 * patience_, longest_patience);
        raised_limit_ = buffers_->used() + limit_ / 16;
    }
    favoured_call_ = call;
    idle_since_.reset();
    return true;
}

bool Allowance::admits_other() {
    if (!has_starved(longest_patience)) return false;
    idle_since_.reset();
    return true;
}

void Allowance::reset() {
    raised_limit_ = 0;
    patience_ = shortest_patience;
    idle_since_.reset();
}

} // namespace yoke::mpi::detail
