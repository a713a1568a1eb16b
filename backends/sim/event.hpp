#pragma once

#include <yoke/backend.hpp>

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

namespace yoke::sim {

/// One recording of an event. A queue that waits for it keeps it, so recording the event again does not disturb that.
class Recording {
public:
    using Clock = std::chrono::steady_clock;

    void reach(std::optional<std::string> failure) {
        const std::scoped_lock lock{mutex_};
        time_ = Clock::now();
        failure_ = std::move(failure);
        reached_ = true;
        changed_.notify_all();
    }

    [[nodiscard]] bool reached() const {
        const std::scoped_lock lock{mutex_};
        return reached_;
    }

    void wait() const {
        std::unique_lock lock{mutex_};
        changed_.wait(lock, [this] { return reached_; });
    }

    /// Only once it is reached, as is `failure`.
    [[nodiscard]] Clock::time_point time() const { return time_; }
    [[nodiscard]] const std::optional<std::string>& failure() const { return failure_; }

private:
    mutable std::mutex mutex_;
    mutable std::condition_variable changed_;
    bool reached_ = false;
    Clock::time_point time_;
    std::optional<std::string> failure_;
};

class SimEvent final : public Event {
public:
    /// As on a GPU, an event that was never recorded counts as reached.
    SimEvent() { record()->reach(std::nullopt); }

    std::shared_ptr<Recording> record() {
        const std::scoped_lock lock{mutex_};
        return last_ = std::make_shared<Recording>();
    }

    [[nodiscard]] std::shared_ptr<const Recording> last() const {
        const std::scoped_lock lock{mutex_};
        return last_;
    }

    bool reached() override {
        const auto recording = last();
        if (!recording->reached()) return false;
        throw_if_failed(*recording);
        return true;
    }

    [[nodiscard]] double seconds_since(const Event& start) const override {
        const auto begin = static_cast<const SimEvent&>(start).last();
        const auto end = last();
        if (!begin->reached() || !end->reached()) throw DeviceError{"an event was timed before it was reached"};
        return std::chrono::duration<double>{end->time() - begin->time()}.count();
    }

private:
    static void throw_if_failed(const Recording& recording) {
        if (const auto& failure = recording.failure()) throw DeviceError{*failure};
    }

    mutable std::mutex mutex_;
    std::shared_ptr<Recording> last_;
};

} // namespace yoke::sim
