#include "queue.hpp"

#include "event.hpp"

#include "cpu/serial_blas.hpp"

#include <deque>
#include <random>
#include <thread>

namespace yoke::sim {
namespace {

class SimQueue final : public Queue {
public:
    SimQueue(std::shared_ptr<Hardware> hardware, std::size_t device)
        : hardware_{std::move(hardware)}, device_{device}, random_{hardware_->next_seed()} {}

    ~SimQueue() override {
        if (!thread_.joinable()) return;
        push(nullptr);
        thread_.join();
    }

    void launch(Launch& task) override {
        push([this, &task] {
            delay();
            try {
                hardware_->start(Operation::kernel, device_);
                task.run(nullptr);
                if (hardware_->loses(Operation::kernel, device_)) throw DeviceError{"a simulated device was lost"};
            } catch (...) {
                task.fail(std::current_exception());
            }
        });
    }

    void copy(const Copy& copy) override {
        push([this, copy] {
            delay();
            try {
                hardware_->copy(copy, device_);
            } catch (const std::exception& error) {
                if (!failure_) failure_ = error.what();
            }
        });
    }

    void record(Event& event) override {
        push([this, recording = static_cast<SimEvent&>(event).record()] {
            recording->reach(std::exchange(failure_, std::nullopt));
        });
    }

    void wait_for(const Event& event) override {
        push([recording = static_cast<const SimEvent&>(event).last()] { recording->wait(); });
    }

private:
    /// An empty one ends the thread.
    using Work = std::function<void()>;

    void push(Work work) {
        if (!thread_.joinable()) thread_ = std::thread{[this] { serve(); }};
        {
            const std::scoped_lock lock{mutex_};
            pending_.push_back(std::move(work));
        }
        arrived_.notify_one();
    }

    Work pop() {
        std::unique_lock lock{mutex_};
        arrived_.wait(lock, [this] { return !pending_.empty(); });
        Work work = std::move(pending_.front());
        pending_.pop_front();
        return work;
    }

    void serve() {
        serial_blas_.enter_thread();
        while (const Work work = pop()) work();
    }

    void delay() {
        const auto limit = hardware_->options().max_delay.count();
        if (limit <= 0) return;
        std::uniform_int_distribution<std::chrono::microseconds::rep> duration{0, limit};
        std::this_thread::sleep_for(std::chrono::microseconds{duration(random_)});
    }

    std::shared_ptr<Hardware> hardware_;
    std::size_t device_;
    cpu::SerialBlas serial_blas_;

    // Only the queue's thread uses these two.
    std::mt19937_64 random_;
    std::optional<std::string> failure_; ///< The first failed copy since the last recording.

    std::mutex mutex_;
    std::condition_variable arrived_;
    std::deque<Work> pending_;
    std::thread thread_;
};

} // namespace

std::unique_ptr<Queue> start_queue(std::shared_ptr<Hardware> hardware, std::size_t device) {
    return std::make_unique<SimQueue>(std::move(hardware), device);
}

} // namespace yoke::sim
