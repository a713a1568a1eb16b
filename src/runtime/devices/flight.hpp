#pragma once

#include "data/coherence.hpp"
#include "runtime/thread.hpp"
#include "runtime/tracing.hpp"

namespace yoke::detail {

/// A task on a device, from its launch until it is retired.
class Flight final : public Launch {
public:
    Flight(Engine& engine, WorkerId worker, Operation& kernel) : engine_{&engine}, worker_{worker}, kernel_{&kernel} {}

    void run(void* context) noexcept override;
    void fail(std::exception_ptr error) noexcept override;
    [[nodiscard]] bool has_failed() const override { return kernel_->failed; }
    void when_done(std::function<void()> check) override { checks_.push_back(std::move(check)); }

    /// Puts the task's work, if it has any left to do, on the queue.
    void start(Queue& queue);
    /// Once that work and the task's predecessors have ended, settles its outcome and frees it.
    void land(Thread& thread, std::vector<Coherence::Arrival>& arrivals);

    /// For a simulation, in place of `run`.
    void count_as_run() { ran_ = true; }
    [[nodiscard]] Operation& kernel() const { return *kernel_; }

private:
    Engine* engine_;
    WorkerId worker_;
    Operation* kernel_;
    bool was_started_ = false;
    bool ran_ = false;
    WorkTimer timer_;
    std::vector<std::function<void()>> checks_;
};

/// Ends a kernel whose outcome is final, and its task.
void settle(Thread& thread, Operation& kernel, WorkerId worker, std::vector<Coherence::Arrival>& arrivals);

} // namespace yoke::detail
