#include "runtime/devices/transfer_lane.hpp"

#include "runtime/engine.hpp"

namespace yoke::detail {

TransferLane::TransferLane(Engine& engine, const WorkerInfo& worker, Staging& staging)
    : engine_{&engine}, worker_{&worker}, staging_{&staging}, queue_{QueueMaker{engine, worker}(QueueUse::transfer)},
      events_{engine.hardware.device(worker), false} {}

/// About a millisecond of copies is queued, so that the bus does not wait for a thread that is busy launching.
bool TransferLane::has_room() const {
    constexpr std::size_t max_copies = 64;
    constexpr std::size_t max_bytes = std::size_t{64} << 20;
    return in_flight_.size() < 2 || (in_flight_.size() < max_copies && bytes_in_flight_ < max_bytes);
}

bool TransferLane::moves_data(const Operation& copy) const {
    return !copy.failed && !copy.is_void && !engine_->coherence->is_stranded(copy);
}

bool TransferLane::issue() {
    bool issued = false;
    for (; !waiting_.empty() && has_room(); issued = true) {
        Transfer& transfer = in_flight_.emplace_back();
        transfer.copy = waiting_.pop();
        transfer.started = engine_->machine.now();
        bytes_in_flight_ += transfer.copy->bytes;
        try {
            if (moves_data(*transfer.copy)) start(transfer);
        } catch (...) {
            transfer.job.reset();
            fail(*transfer.copy, std::current_exception());
        }
    }
    return issued;
}

void TransferLane::start(Transfer& transfer) {
    const Operation& copy = *transfer.copy;
    const Binding& to = copy.bindings[0];
    const Binding& from = copy.bindings[1];
    if (copy.staged) {
        const bool uploads = copy.direction == Direction::upload;
        staging_->start(transfer.job.emplace(copy.direction, uploads ? from : to, uploads ? to : from,
                                             copy.paged ? engine_->host_memory.pager() : nullptr));
    } else {
        if (engine_->tracer) transfer.timer = time_next_work(*queue_);
        try {
            for_each_copy(copy.direction, to, from, [this](const Copy& piece) { queue_->copy(piece); });
        } catch (...) {
            fail(*transfer.copy, std::current_exception());
        }
        // Even if a piece was refused, those before it go on using the memory.
        transfer.event = events_.record(*queue_);
    }
}

bool TransferLane::has_ended(Transfer& transfer) {
    if (transfer.job) {
        if (!transfer.job->is_done()) return false;
        if (transfer.job->error()) fail(*transfer.copy, transfer.job->error());
        return true;
    }
    try {
        if (transfer.event && !transfer.event->reached()) return false;
        if (transfer.timer) check_timed_work(*transfer.timer);
    } catch (...) {
        fail(*transfer.copy, std::current_exception());
    }
    return true;
}

bool TransferLane::retire(std::vector<Coherence::Arrival>& arrivals) {
    bool retired = false;
    for (; !in_flight_.empty() && has_ended(in_flight_.front()); retired = true) {
        Operation& copy = *in_flight_.front().copy;
        learn_rate(in_flight_.front());
        bytes_in_flight_ -= copy.bytes;
        events_.give_back(std::move(in_flight_.front().event));
        in_flight_.pop_front();
        engine_->coherence->retire(copy, arrivals);
    }
    return retired;
}

/// Copies run one after another, so each had the link from the end of the one before.
void TransferLane::learn_rate(const Transfer& transfer) {
    const double now = engine_->machine.now();
    const double seconds = now - std::max(transfer.started, std::exchange(last_ended_, now));
    if (engine_->tracer) trace_copy(engine_->threads.current(), *transfer.copy, transfer.timer, seconds);
    const double units = static_cast<double>(transfer.copy->bytes) / CostModel::link_unit;
    if (units >= 1 && moves_data(*transfer.copy))
        engine_->costs.learn(engine_->costs.link(worker_->id, transfer.copy->direction), worker_->id, seconds / units);
}

void TransferLane::fail(Operation& copy, std::exception_ptr error) {
    engine_->coherence->fault(copy, make_failure(std::move(error), "transfer", worker_->name));
}

} // namespace yoke::detail
