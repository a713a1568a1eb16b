#include "standstill.hpp"

#include "job.hpp"

#include <numeric>

namespace yoke::starpu_mpi {
namespace {

/// Goes up with all that could lead to another message.
std::uint64_t activity() {
    const std::vector<std::uint64_t> tasks = starpu::runtime().statistics().tasks;
    return std::accumulate(tasks.begin(), tasks.end(), std::uint64_t{job().messages.posted + job().messages.ended});
}

/// Returns true once this rank has nothing left that could post a message, or false once nothing has happened on it
/// for far longer than a message takes.
bool wait_until_done_or_still() {
    constexpr std::chrono::milliseconds still_time{250};
    std::uint64_t seen = activity();
    Clock::time_point since = Clock::now();
    for (Naps naps; !job().silent_messages.is_all_that_is_pending(); naps.take()) {
        const std::uint64_t now = activity();
        if (std::exchange(seen, now) != now || !starpu::runtime().is_idle()) since = Clock::now();
        if (Clock::now() - since > still_time) return false;
    }
    return true;
}

struct Vote {
    bool is_unfinished;
    bool has_moved;
};

/// Whether each is true on any rank, by dissemination. These messages are not the program's, and are not counted.
Vote on_any_rank(Vote vote) {
    mpi::Cluster& cluster = job().cluster;
    Runtime& rt = starpu::runtime();
    const std::uint64_t key = Group{}.key(Use::vote, 0);
    const starpu::InterfaceLayout layout{nullptr, {Part::of<Vote>(1)}};
    for (int distance = 1; distance < cluster.size(); distance *= 2) {
        Vote other{};
        {
            const auto sent = rt.borrow(layout, {&std::as_const(vote)});
            const auto received = rt.borrow(layout, {&other});
            std::atomic<int> ends{0};
            const OnDone count{[&ends](const std::exception_ptr& /*error*/) { ++ends; }};
            cluster.send(sent, (cluster.rank() + distance) % cluster.size(), key, count);
            cluster.receive(received, (cluster.rank() + cluster.size() - distance) % cluster.size(), key, count);
            for (Naps naps; ends < 2; naps.take()) cluster.progress();
            rt.wait(received);
        }
        vote = {vote.is_unfinished || other.is_unfinished, vote.has_moved || other.has_moved};
    }
    return vote;
}

} // namespace

/// A rank's vote may be old by the time it is counted, so it takes a whole round in which none has moved.
void wait_for_standstill() {
    for (std::optional<std::uint64_t> before;;) {
        const bool is_done = wait_until_done_or_still();
        const std::uint64_t now = activity();
        const Vote all = on_any_rank({!is_done, std::exchange(before, now) != now});
        if (!all.is_unfinished || !all.has_moved) return;
    }
}

} // namespace yoke::starpu_mpi
