#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace yoke::upmem {

/// The thread that does all of a set's work, in the order given. MRAM is closed to the host while the DPUs run, so
/// more threads could overlap nothing.
class Driver {
public:
    Driver() = default;
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;
    ~Driver() { push(nullptr); }

    /// `work` does not throw.
    void push(std::function<void()> work) {
        const std::scoped_lock lock{mutex_};
        pending_.push_back(std::move(work));
        arrived_.notify_one();
    }

private:
    std::function<void()> pop() {
        std::unique_lock lock{mutex_};
        arrived_.wait(lock, [this] { return !pending_.empty(); });
        auto work = std::move(pending_.front());
        pending_.pop_front();
        return work;
    }

    std::mutex mutex_;
    std::condition_variable arrived_;
    std::deque<std::function<void()>> pending_;
    std::jthread thread_{[this] {
        while (const auto work = pop()) work();
    }};
};

} // namespace yoke::upmem
