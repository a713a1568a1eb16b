#pragma once

#include "runtime/devices/flight.hpp"
#include "sched/cost_model.hpp"
#include "support/event_pool.hpp"
#include "support/priority_queue.hpp"

#include <deque>

namespace yoke::detail {

/// Spreads one device's kernels over its in-order queues. Only the device's thread uses it.
///
/// Brief kernels cost more to launch than to run, so they share a stream and an event. Long ones each get a stream
/// when one is free, in order of priority, so that none waits behind work that it does not depend on.
class ComputeStreams {
public:
    ComputeStreams(Engine& engine, const WorkerInfo& worker);

    void add(Operation& kernel);
    /// Launches what it can. Operations that this makes ready, other than kernels, are left in `ready`.
    bool issue(std::vector<Operation*>& ready);
    /// Lands the kernels that have ended, in an order that respects their dependencies.
    bool retire(Thread& thread, std::vector<Coherence::Arrival>& arrivals);

    /// The kernels that have been admitted and not retired, and their predicted seconds.
    void count_admitted(const Operation& kernel);
    [[nodiscard]] std::size_t busy_streams() const;
    [[nodiscard]] std::size_t admitted() const { return admitted_; }
    [[nodiscard]] double admitted_seconds() const { return admitted_seconds_; }

private:
    /// An event behind the kernel at `position`.
    struct Marker {
        std::uint64_t position;
        std::unique_ptr<Event> event; ///< Null if it could not be recorded.
        std::unique_ptr<Event> start; ///< If that kernel is being timed.
        std::size_t sharers;          ///< The streams that were busy at its launch.
    };
    struct Stream {
        std::unique_ptr<Queue> queue;
        std::deque<Flight> flights;
        std::deque<Marker> markers;
        // Positions:
        std::uint64_t issued = 0;
        std::uint64_t marked = 0;
        std::uint64_t last_long = 0;
        std::uint64_t ended = 0;
        std::uint64_t retired = 0;
        std::array<std::uint64_t, stream_count> waited{}; ///< In each other stream.

        [[nodiscard]] bool is_free() const { return ended == issued; }
        Flight& at(std::uint64_t position) { return flights[position - retired - 1]; }
    };
    /// Where a kernel goes, or why it has to wait.
    struct Placement {
        std::optional<std::size_t> stream;
        bool lacks_stream = false; ///< Nothing else keeps it from running.
    };

    [[nodiscard]] bool is_brief(const Operation& kernel) const;
    [[nodiscard]] Placement place(const Operation& kernel) const;
    [[nodiscard]] std::optional<std::size_t> urgent_stream(const Operation& kernel) const;
    [[nodiscard]] std::optional<std::size_t> free_stream(std::size_t first, std::size_t last) const;
    void launch(Operation& kernel, std::size_t index, std::vector<Operation*>& ready);
    void wait_for_predecessors(const Operation& kernel, Stream& stream);
    void mark(Stream& stream, std::unique_ptr<Event> start = nullptr);
    bool poll(Stream& stream);
    static void fail_up_to(Stream& stream, std::uint64_t position);

    Engine* engine_;
    WorkerId worker_;
    EventPool events_;
    EventPool timed_events_;
    double lone_launch_seconds_;
    std::array<Stream, stream_count> streams_;
    PriorityQueue<Operation*> waiting_;
    std::vector<Operation*> deferred_;
    bool changed_ = false; ///< A kernel has been added or has ended since the last attempt to issue.
    std::size_t admitted_ = 0;
    double admitted_seconds_ = 0;
    double untimed_seconds_ = 0;
};

} // namespace yoke::detail
