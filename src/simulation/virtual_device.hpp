#pragma once

#include "simulation/description.hpp"

#include <yoke/backend.hpp>

#include <deque>
#include <queue>

namespace yoke::simulation {

/// The present, and the moments at which something will change.
class Timeline {
public:
    [[nodiscard]] double now() const { return now_; }
    /// Returns `time`, having noted it.
    double expect(double time) {
        if (time > now_) moments_.push(time);
        return time;
    }
    /// Returns false if nothing is expected.
    bool advance() {
        if (moments_.empty()) return false;
        for (now_ = moments_.top(); !moments_.empty() && moments_.top() <= now_;) moments_.pop();
        return true;
    }

private:
    double now_ = 0;
    std::priority_queue<double, std::vector<double>, std::greater<>> moments_;
};

/// A device with no memory, whose work only takes time. It computes, uploads and downloads at once, one thing of
/// each at a time, and urgent queues go first.
class VirtualDevice final : public Device {
public:
    VirtualDevice(const Processors& model, Timeline& timeline) : model_{&model}, timeline_{&timeline} {}

    /// Starts what can start now. Returns whether anything changed.
    bool step();

    [[nodiscard]] WorkerInfo describe() const override;
    void attach_thread() override {}
    std::unique_ptr<Queue> make_queue(QueueUse use) override;
    std::unique_ptr<Event> make_event(bool timed) override;
    std::byte* allocate(std::size_t bytes) override;
    void deallocate(std::byte* /*address*/) noexcept override {}
    std::shared_ptr<std::pmr::memory_resource> pinned_memory() override;
    [[nodiscard]] Residence locate(const std::byte* /*address*/, std::size_t /*bytes*/) const override {
        return Residence::pinned;
    }
    [[nodiscard]] bool copies_from(const Device& /*source*/) const override { return model_->peer_bytes > 0; }

private:
    class VirtualQueue;
    class VirtualEvent;
    using Recording = std::shared_ptr<std::optional<double>>;

    struct Command {
        enum class Type : std::uint8_t { compute, upload, download, record, wait };
        Type type;
        double issued_at = 0;
        double seconds = 0;
        double share = 1;
        Recording recording;
    };
    struct Line {
        bool is_urgent;
        double free_at = 0;
        std::deque<Command> commands;
    };

    bool pass_markers(Line& line) const;
    bool start(Command::Type unit);

    const Processors* model_;
    Timeline* timeline_;
    std::deque<Line> lines_;
    std::array<double, 3> unit_free_at_{}; ///< By the type of command.
    double launcher_free_at_ = 0;
    std::uintptr_t next_address_ = std::uintptr_t{1} << 20;
};

} // namespace yoke::simulation
