#pragma once

#include "memory/pager.hpp"

#include <atomic>
#include <deque>
#include <optional>
#include <thread>

namespace yoke::detail {

/// Copies between pageable host memory and one device, in chunks that pass through pinned buffers.
/// One thread's `memcpy` is several times slower than the bus, so several share each copy. They start on first use.
class Staging {
public:
    /// One upload or download. It must stay in place until it is done.
    class Job {
    public:
        /// `pager` is null unless the host's side belongs to it.
        Job(Direction direction, Binding host, Binding device, Pager* pager)
            : direction_{direction}, host_{host}, device_{device}, pager_{pager} {}

        [[nodiscard]] bool is_done() const { return done_; }
        /// Null if all went well.
        [[nodiscard]] const std::exception_ptr& error() const { return error_; }

    private:
        friend Staging;
        Direction direction_;
        Binding host_;
        Binding device_;
        Pager* pager_;
        std::size_t unfinished_ = 0;
        std::exception_ptr error_;
        std::atomic<bool> done_{false};
    };

    /// `on_done` is called after each job. With no `threads`, as in a simulation, `start` does the whole job.
    Staging(Device& device, std::size_t threads, std::function<void()> on_done);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    ~Staging();

    /// Calls do not overlap.
    void start(Job& job);

private:
    struct Chunk {
        Job* job;
        std::size_t part;
        std::size_t position;
        std::size_t bytes;
    };
    class Courier;

    void serve();
    void carry_next(std::optional<Courier>& courier, std::unique_lock<std::mutex>& lock);

    Device* device_;
    std::size_t thread_count_;
    std::function<void()> on_done_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Chunk> chunks_;
    bool stopping_ = false;
    std::vector<std::jthread> threads_;
};

} // namespace yoke::detail
