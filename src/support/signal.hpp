#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace yoke::detail {

using Clock = std::chrono::steady_clock;

/// Wakes one sleeping thread. A signal raised while it is awake ends its next sleep at once.
class Signal {
public:
    void raise() {
        {
            const std::scoped_lock lock{mutex_};
            raised_ = true;
        }
        changed_.notify_one();
    }

    void wait() {
        std::unique_lock lock{mutex_};
        changed_.wait(lock, [this] { return raised_; });
        raised_ = false;
    }

    /// Returns whether it was raised.
    bool wait_for(Clock::duration timeout) {
        std::unique_lock lock{mutex_};
        changed_.wait_for(lock, timeout, [this] { return raised_; });
        return std::exchange(raised_, false);
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    bool raised_ = false;
};

} // namespace yoke::detail
