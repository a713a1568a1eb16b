#include "trace/timed_queue.hpp"

#include <algorithm>
#include <cmath>

namespace yoke::trace {

std::unique_ptr<Event> DeviceClock::record(Queue& queue) {
    try {
        return events_.record(queue);
    } catch (const DeviceError&) {
        return nullptr;
    }
}

Interval DeviceClock::measure(Batch& batch) {
    const Ticks seen = now();
    try {
        if (!batch.end || !batch.end->reached() || !batch.start) return {batch.opened, seen};
    } catch (const DeviceError&) {
        batch.error = std::current_exception();
    }
    try {
        if (!batch.error) return measure_on_device(batch, seen);
    } catch (const DeviceError&) { // NOLINT(bugprone-empty-catch): the work is done, and only its time is unknown
    }
    return {batch.opened, seen};
}

Interval DeviceClock::measure_on_device(Batch& batch, Ticks seen) {
    const double rate = host_->ticks_per_second();
    const Ticks length = std::clamp<Ticks>(std::llround(batch.end->seconds_since(*batch.start) * rate), 0,
                                           std::max<Ticks>(seen - batch.opened, 0));
    const double since_reference = reference_ ? batch.end->seconds_since(*reference_) : 0;
    const Ticks estimate = reference_ ? reference_time_ + std::llround(since_reference * rate) : batch.opened;
    const Ticks end = std::max(std::min(estimate, seen), batch.opened + length);
    reference_time_ += end - estimate;

    // CUDA gives the time between events as a float, so the reference has to be recent.
    if (constexpr double oldest_reference = 0.1; !reference_ || since_reference > oldest_reference) {
        std::swap(reference_, batch.start);
        reference_time_ = end - length;
    }
    events_.give_back(std::move(batch.start));
    events_.give_back(std::move(batch.end));
    return {end - length, end};
}

Interval BatchShare::measure_batch() const {
    if (!batch_->interval) batch_->interval = queue_->measure(*batch_);
    return *batch_->interval;
}

void BatchShare::check() const {
    measure_batch();
    if (batch_->error) std::rethrow_exception(batch_->error);
}

Interval BatchShare::interval() const {
    const auto [start, end] = measure_batch();
    return {start + (end - start) * index_ / batch_->size, start + (end - start) * (index_ + 1) / batch_->size};
}

BatchShare TimedQueue::join_batch() {
    if (!open_) {
        open_ = std::make_shared<Batch>(Batch{.opened = clock_->now()});
        open_->start = clock_->record(*queue_);
    }
    return {open_, *this};
}

/// A correction of the clock must not put a batch before the last one.
Interval TimedQueue::measure(Batch& batch) {
    const Interval measured = clock_->measure(batch);
    const Ticks start = std::max(measured.start, last_end_);
    last_end_ = std::max(measured.end, start);
    return {start, last_end_};
}

void TimedQueue::close_batch() {
    if (open_) std::exchange(open_, nullptr)->end = clock_->record(*queue_);
}

void TimedQueue::record(Event& event) {
    close_batch();
    queue_->record(event);
}

/// The wait is no part of any task's time.
void TimedQueue::wait_for(const Event& event) {
    close_batch();
    queue_->wait_for(event);
}

} // namespace yoke::trace
