#pragma once

#include "buffers.hpp"
#include "message.hpp"

namespace yoke::mpi::detail {

/// Decides when a rank whose buffers are full takes more all the same.
///
/// The earliest unfinished task of the program needs its rank's oldest copies and no others. So taking those whenever
/// nothing is running is enough to finish. If no task runs even then, the limit gives way ever more slowly.
class Allowance {
public:
    Allowance(const Runtime& rt, const Gateway& gateway, const Buffers& buffers, std::size_t limit)
        : rt_{&rt}, gateway_{&gateway}, buffers_{&buffers}, limit_{limit} {}

    [[nodiscard]] bool has_room(std::size_t bytes) const {
        return buffers_->used() == 0 || buffers_->used() + bytes <= limit_;
    }
    /// Whether to take the oldest copy that is missing, which is for the call numbered `call`.
    bool admits_oldest(std::size_t bytes, std::uint64_t call);
    /// Whether to take another, while the oldest is not on offer. With tagged data, it may be what that waits for.
    bool admits_other();
    /// Says that a copy was taken within the limit.
    void reset();

private:
    /// Whether nothing has been running for this long.
    bool has_starved(Clock::duration time);

    static constexpr Clock::duration shortest_patience = std::chrono::microseconds{200};
    static constexpr Clock::duration longest_patience = std::chrono::seconds{1};

    const Runtime* rt_;
    const Gateway* gateway_;
    const Buffers* buffers_;
    std::size_t limit_;
    std::size_t raised_limit_ = 0;
    std::optional<std::uint64_t> favoured_call_;
    std::optional<Clock::time_point> idle_since_;
    Clock::duration patience_ = shortest_patience;
    std::uint64_t tasks_run_ = 0;
};

} // namespace yoke::mpi::detail
