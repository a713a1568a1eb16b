#include "queue.hpp"

#include "context.hpp"

#include <atomic>
#include <cstring>

namespace yoke::upmem {
namespace {

class DpuEvent final : public Event {
public:
    struct State {
        std::atomic<bool> reached{true}; ///< Publishes the rest.
        std::chrono::steady_clock::time_point time;
        std::string failure;
    };

    bool reached() override {
        if (!state->reached) return false;
        if (!state->failure.empty()) throw DeviceError{state->failure};
        return true;
    }

    [[nodiscard]] double seconds_since(const Event& start) const override {
        return std::chrono::duration<double>{state->time - static_cast<const DpuEvent&>(start).state->time}.count();
    }

    std::shared_ptr<State> state = std::make_shared<State>(); ///< The driver may hold it for longer than Yoke does.
};

/// Yoke's side of a copy has no gaps, so rows are packed on the host and cross together.
void carry_out(const Copy& copy, Mram& mram, Meter& meter) {
    const std::size_t bytes = copy.width * copy.height;
    const bool from_host = copy.direction == Direction::upload;
    const bool to_host = copy.direction == Direction::download;
    const bool has_gaps = copy.height > 1 && (from_host ? copy.from_pitch : copy.to_pitch) != copy.width;
    std::vector<std::byte> packed(has_gaps || copy.direction == Direction::local ? bytes : 0);

    if (!from_host) {
        const std::span to{packed.empty() ? copy.to : packed.data(), bytes};
        meter.measure(&Usage::read, bytes, [&] { mram.download(copy.from, to); });
    }
    for (std::size_t row = 0; has_gaps && row < copy.height; ++row) {
        std::byte* in_packed = &packed[row * copy.width];
        std::memcpy(to_host ? copy.to + row * copy.to_pitch : in_packed,
                    to_host ? in_packed : copy.from + row * copy.from_pitch, copy.width);
    }
    if (!to_host) {
        const std::span from{packed.empty() ? copy.from : packed.data(), bytes};
        meter.measure(&Usage::write, bytes, [&] { mram.upload(copy.to, from); });
    }
}

class DpuQueue final : public Queue {
public:
    DpuQueue(Driver& driver, DpuSet& set, Mram& mram) : driver_{&driver}, set_{&set}, mram_{&mram} {}

    void launch(Launch& task) override {
        driver_->push([set = set_, mram = mram_, &task] {
            TaskContext context{*set, *mram};
            task.run(static_cast<Context*>(&context));
        });
    }

    void copy(const Copy& copy) override {
        driver_->push([set = set_, mram = mram_, failure = failure_, copy] {
            try {
                carry_out(copy, *mram, set->meter());
            } catch (const std::exception& error) {
                if (failure->empty()) *failure = error.what();
            }
        });
    }

    void record(Event& event) override {
        const auto& state = static_cast<DpuEvent&>(event).state;
        state->reached = false;
        driver_->push([state, failure = failure_] {
            state->time = std::chrono::steady_clock::now();
            state->failure = std::exchange(*failure, {});
            state->reached = true;
        });
    }

    /// The driver keeps one order across all queues, in which the event has come already.
    void wait_for(const Event& /*event*/) override {}

private:
    Driver* driver_;
    DpuSet* set_;
    Mram* mram_;
    /// Of the first failed copy since the last event. Only the driver uses it.
    std::shared_ptr<std::string> failure_ = std::make_shared<std::string>();
};

} // namespace

std::unique_ptr<Queue> make_dpu_queue(Driver& driver, DpuSet& set, Mram& mram) {
    return std::make_unique<DpuQueue>(driver, set, mram);
}

std::unique_ptr<Event> make_dpu_event() {
    return std::make_unique<DpuEvent>();
}

} // namespace yoke::upmem
