#pragma once

// Device times for the work on a queue. Only the device's thread uses these.

#include "support/event_pool.hpp"
#include "trace/clock.hpp"

#include <exception>
#include <optional>

namespace yoke::trace {

/// Consecutive work on one queue, between two timed events.
struct Batch {
    std::unique_ptr<Event> start; ///< Each is null if the device refused it.
    std::unique_ptr<Event> end;
    Ticks opened = 0; ///< Before `start` was recorded.
    std::uint32_t size = 0;
    std::optional<Interval> interval;
    /// Why it ended badly. A backend may tell only the first event after the work, which is `end`.
    std::exception_ptr error;
};

/// Puts one device's events on the host's clock, without waiting for the device. An event happens after the host has
/// recorded it and before the host sees it reached, and each time that an estimate breaks this it is corrected.
class DeviceClock {
public:
    DeviceClock(Device& device, const Clock& host) : host_{&host}, events_{device, true} {}

    [[nodiscard]] Ticks now() const { return host_->now(); }
    /// Returns null if the device refuses, which the work on the queue then finds too.
    std::unique_ptr<Event> record(Queue& queue);
    /// When a batch that has ended ran. If the device cannot say, it is what the host saw.
    Interval measure(Batch& batch);

private:
    Interval measure_on_device(Batch& batch, Ticks seen);

    const Clock* host_;
    detail::EventPool events_;
    std::unique_ptr<Event> reference_;
    Ticks reference_time_ = 0;
};

class TimedQueue;

/// One task's or one copy's part of a batch.
class BatchShare {
public:
    BatchShare(std::shared_ptr<Batch> batch, TimedQueue& queue)
        : batch_{std::move(batch)}, queue_{&queue}, index_{batch_->size++} {}

    /// Once an event that was recorded after the work has been reached. The batch's time is divided equally.
    [[nodiscard]] Interval interval() const;
    /// Likewise. Throws `DeviceError` if the batch ended badly, which a later event may not say again.
    void check() const;
    [[nodiscard]] std::uint32_t batch_size() const { return batch_->size; }

private:
    Interval measure_batch() const;

    std::shared_ptr<Batch> batch_;
    TimedQueue* queue_;
    std::uint32_t index_;
};

/// Times what is put on a queue between two of its user's events. Work that shares an event without it still does.
class TimedQueue final : public Queue {
public:
    TimedQueue(std::unique_ptr<Queue> queue, std::shared_ptr<DeviceClock> clock)
        : clock_{std::move(clock)}, queue_{std::move(queue)} {}

    /// Call it just before putting work on the queue.
    BatchShare join_batch();
    /// For each batch in turn, once it has ended.
    Interval measure(Batch& batch);

    void launch(Launch& task) override { queue_->launch(task); }
    void copy(const Copy& copy) override { queue_->copy(copy); }
    void record(Event& event) override;
    void wait_for(const Event& event) override;

private:
    void close_batch();

    std::shared_ptr<DeviceClock> clock_;
    std::unique_ptr<Queue> queue_;
    std::shared_ptr<Batch> open_;
    Ticks last_end_ = 0;
};

} // namespace yoke::trace
