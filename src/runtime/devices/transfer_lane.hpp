#pragma once

#include "data/coherence.hpp"
#include "memory/staging.hpp"
#include "runtime/tracing.hpp"
#include "support/event_pool.hpp"
#include "support/priority_queue.hpp"

#include <deque>

namespace yoke::detail {

/// The copies into one device, or out of it. Few are in flight at a time, so an urgent one never waits long.
/// Only the device's thread uses it.
class TransferLane {
public:
    TransferLane(Engine& engine, const WorkerInfo& worker, Staging& staging);

    void add(Operation& copy) { waiting_.push(&copy, copy.priority); }
    /// Each returns whether it did anything.
    bool issue();
    bool retire(std::vector<Coherence::Arrival>& arrivals);
    [[nodiscard]] bool is_empty() const { return waiting_.empty() && in_flight_.empty(); }

private:
    struct Transfer {
        Operation* copy;
        std::unique_ptr<Event> event;
        std::optional<Staging::Job> job;
        double started = 0;
        WorkTimer timer;
    };

    [[nodiscard]] bool has_room() const;
    [[nodiscard]] bool moves_data(const Operation& copy) const;
    void start(Transfer& transfer);
    bool has_ended(Transfer& transfer);
    void learn_rate(const Transfer& transfer);
    void fail(Operation& copy, std::exception_ptr error);

    Engine* engine_;
    const WorkerInfo* worker_;
    Staging* staging_;
    std::unique_ptr<Queue> queue_;
    EventPool events_;
    PriorityQueue<Operation*> waiting_;
    std::deque<Transfer> in_flight_;
    std::size_t bytes_in_flight_ = 0;
    double last_ended_ = 0;
};

} // namespace yoke::detail
