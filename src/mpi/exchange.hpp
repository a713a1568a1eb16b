#pragma once

#include "agreement.hpp"
#include "poller.hpp"

namespace yoke::mpi::detail {

/// Carries out the transfers and the waits that it is told of. All calls of MPI are made in `poll`: mostly by the
/// runtime's workers, and otherwise by the poller.
class Exchange final : public Gateway {
public:
    Exchange(Runtime& rt, const Settings& settings);
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    ~Exchange() override { close(); }

    /// @name Transfers, from any thread
    /// What the runtime refuses becomes a failed task, so that the other end is not left waiting.
    /// @{
    std::weak_ptr<Parcel> send(const yoke::Handle& data, const Channel& to, int priority, OnDone done = {},
                               Sending sending = Sending::standard);
    /// Adds a receiver to an earlier send. Returns false if that has left.
    bool join(const std::weak_ptr<Parcel>& parcel, const Channel& to, int priority);
    void receive(const yoke::Handle& data, const Channel& from, OnDone done = {},
                 std::optional<Admission> admission = {});
    [[nodiscard]] yoke::Handle receive_copy(const Shape& shape, const Channel& from, Admission admission);
    /// @}
    [[nodiscard]] const std::shared_ptr<Buffers>& buffers() const { return buffers_; }

    /// Notes a call of the program, to be compared with the other ranks'.
    void record(Name name, std::uint64_t details) {
        if (settings_->checks_sequence && !unusable_ && agreement_.record(name, details)) progress();
    }
    /// Says that the program is about to block.
    void hurry() { outbound_.hurry(); }
    /// Waits for the runtime and for all ranks, and throws their verdict.
    void settle(Wait wait);
    /// Makes the cluster unusable on all ranks, because this one could not keep in step.
    Outcome abandon(const std::exception_ptr& cause);
    /// Whether a wait has found that.
    [[nodiscard]] bool is_unusable() const { return unusable_ != nullptr; }

    /// Whether the last wait left tasks pending, because the runtime refused it.
    [[nodiscard]] bool is_stuck() const { return is_stuck_; }
    /// After the last `settle`. It makes no more calls of MPI, and fails whatever is asked of it.
    void shut_down();

    [[nodiscard]] Statistics statistics() const;
    [[nodiscard]] bool is_busy_elsewhere() const override { return agreement_.is_busy_elsewhere(); }

private:
    Exchange(Runtime& rt, const Settings& settings, const std::shared_ptr<Buffers>& buffers);

    bool poll() noexcept override;
    void unattended() noexcept override { poller_.take_over(); }
    [[nodiscard]] std::string describe() const override;
    bool receive_messages();

    /// Returns the runtime's error, if it has one, and sets `outcome`.
    std::exception_ptr wait_for_runtime(Outcome& outcome);
    Outcome wait_for_verdict();

    Runtime* rt_;
    const Settings* settings_;
    std::shared_ptr<Buffers> buffers_;
    Wire wire_;
    Tickets tickets_;
    Outbound outbound_;
    Inbound inbound_;
    Agreement agreement_;
    bool is_shut_down_ = false;
    bool is_stuck_ = false;
    std::exception_ptr unusable_;
    Poller poller_;
};

} // namespace yoke::mpi::detail
