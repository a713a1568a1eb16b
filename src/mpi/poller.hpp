#pragma once

#include "buffers.hpp"
#include "message.hpp"

#include <condition_variable>
#include <thread>

namespace yoke::mpi::detail {

/// Sleeping for a fraction of the time that nothing has happened delays what comes by no more than that fraction.
Clock::duration nap_after(Clock::duration quiet_time);

/// The thread that polls a gateway while the workers are asleep or deep in a task. What it is told only sets its pace,
/// so all of that is relaxed.
class Poller {
public:
    Poller(const Runtime& rt, Gateway& gateway, Buffers& buffers);
    Poller(const Poller&) = delete;
    Poller& operator=(const Poller&) = delete;
    ~Poller();

    /// Ends a long nap, because something is about to happen. From any thread.
    void rouse();
    /// Ends any nap, because the workers have stopped polling. If it slept on for longer than a worker searches, the
    /// other rank's would be asleep when the answer came, and so on with every message.
    void take_over();
    /// Whether a worker could start on a task at once.
    [[nodiscard]] bool has_idle_cpu() const { return gateway_->busy_workers() < cpus_; }

    /// @name For whichever thread is polling
    /// @{
    void note_poll() { polls_.add(1); }
    void note_event();
    /// Says whether a large payload is on its way, and returns whether to count that as an event.
    bool note_moving(bool is_moving);
    /// Whether the thread has woken since the last call. It spares the other polls a look at the clock.
    bool has_ticked() { return has_ticked_.load(std::memory_order_relaxed) && has_ticked_.exchange(false); }
    /// @}

private:
    void run();
    [[nodiscard]] Clock::duration next_nap(Clock::duration quiet_time, bool others_poll) const;

    Gateway* gateway_;
    Buffers* buffers_;
    std::size_t cpus_;
    bool has_devices_;

    Count polls_;
    Count events_;
    std::atomic<bool> is_moving_{false};
    Clock::time_point next_reminder_;
    std::atomic<bool> has_ticked_{false};
    std::atomic<bool> is_dozing_{false};
    std::mutex mutex_;
    std::condition_variable roused_;
    bool is_alone_ = false;
    bool is_stopping_ = false;
    std::thread thread_{[this] { run(); }};
};

} // namespace yoke::mpi::detail
