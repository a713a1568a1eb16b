#pragma once

#include <yoke/backend.hpp>

#include <vector>

namespace yoke::detail {

/// Reuses one device's events, which are slow to create.
class EventPool {
public:
    EventPool(Device& device, bool timed) : device_{&device}, timed_{timed} {}

    /// Returns an event that has been recorded on `queue`.
    std::unique_ptr<Event> record(Queue& queue) {
        if (free_.empty()) free_.push_back(device_->make_event(timed_));
        queue.record(*free_.back());
        std::unique_ptr<Event> event = std::move(free_.back());
        free_.pop_back();
        return event;
    }

    /// The event has been reached, or is null.
    void give_back(std::unique_ptr<Event> event) {
        if (event) free_.push_back(std::move(event));
    }

private:
    Device* device_;
    bool timed_;
    std::vector<std::unique_ptr<Event>> free_;
};

} // namespace yoke::detail
