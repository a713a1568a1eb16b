#include <yoke/sim.hpp>

#include <gtest/gtest.h>

#include <future>
#include <thread>
#include <utility>

namespace yoke::sim {
namespace {

constexpr std::size_t block = 256;

class Kernel final : public Launch {
public:
    explicit Kernel(std::function<void()> body) : body_{std::move(body)} {}

    void run(void* /*context*/) noexcept override { body_(); }
    void fail(std::exception_ptr /*error*/) noexcept override { failed_ = true; }
    [[nodiscard]] bool has_failed() const override { return false; }
    void when_done(std::function<void()> /*check*/) override {}
    [[nodiscard]] bool failed() const { return failed_; }

private:
    std::function<void()> body_;
    bool failed_ = false;
};

struct Rig {
    explicit Rig(Options options = {}) : devices{make_backend(std::move(options))->open({}, {})} {}

    Device& device(std::size_t index = 0) { return dynamic_cast<Device&>(*devices[index]); }

    void finish() const {
        queue->record(*event);
        while (!event->reached()) std::this_thread::yield();
    }
    void copy(Direction direction, std::byte* to, const std::byte* from, std::size_t bytes = block) const {
        queue->copy({direction, to, from, bytes, 1, bytes, bytes});
        finish();
    }

    std::vector<std::unique_ptr<Processor>> devices;
    std::pmr::vector<std::byte> pinned{block, std::byte{1}, device().pinned_memory().get()};
    std::byte* memory = device().allocate(block);
    std::unique_ptr<Event> event = device().make_event(false);
    std::unique_ptr<Queue> queue = device().make_queue(QueueUse::compute);
};

TEST(SimBackend, HasLimitedMemoryThatStartsAsJunk) {
    Rig rig{{.memory = 2 * block}};
    EXPECT_NE(*rig.memory, std::byte{0});
    EXPECT_EQ(rig.device().allocate(block + 1), nullptr);
    rig.device().deallocate(rig.memory);
    EXPECT_NE(rig.device().allocate(2 * block), nullptr);
}

TEST(SimBackend, CopiesRowsWithTheirPitches) {
    Rig rig;
    rig.pinned[16] = std::byte{9};
    rig.queue->copy({Direction::upload, rig.memory, rig.pinned.data(), 4, 2, 4, 16});
    rig.finish();
    EXPECT_EQ(rig.memory[4], std::byte{9});
}

TEST(SimBackend, RefusesCopiesThatHardwareCouldNotDo) {
    Rig rig;
    std::vector<std::byte> pageable(block);
    EXPECT_EQ(rig.device().locate(pageable.data(), block), Residence::unknown);
    EXPECT_EQ(rig.device().locate(rig.pinned.data(), block), Residence::pinned);
    EXPECT_EQ(rig.device().locate(rig.memory, block), Residence::local);
    EXPECT_THROW(rig.copy(Direction::upload, rig.memory, pageable.data()), DeviceError);
    EXPECT_THROW(rig.copy(Direction::download, pageable.data(), rig.memory), DeviceError);
    EXPECT_THROW(rig.copy(Direction::upload, rig.memory + 1, rig.pinned.data()), DeviceError);
}

TEST(SimBackend, CopiesBetweenPeersOnlyIfAllowed) {
    Rig rig{{.devices = 2}};
    EXPECT_TRUE(rig.device().copies_from(rig.device(1)));
    rig.copy(Direction::peer, rig.memory, rig.device(1).allocate(block));

    Rig apart{{.devices = 2, .peer_copies = false}};
    EXPECT_FALSE(apart.device().copies_from(apart.device(1)));
    EXPECT_THROW(apart.copy(Direction::peer, apart.memory, apart.device(1).allocate(block)), DeviceError);
}

TEST(SimBackend, AFailedCopyFailsOneRecording) {
    Rig rig{{.fails = [](Operation operation, std::size_t) { return operation == Operation::upload; }}};
    EXPECT_THROW(rig.copy(Direction::upload, rig.memory, rig.pinned.data()), DeviceError);
    EXPECT_THROW(rig.event->reached(), DeviceError);
    rig.finish();
    EXPECT_TRUE(rig.event->reached());
}

TEST(SimBackend, AFailedKernelFailsOnlyItsTask) {
    Rig rig{{.fails = [](Operation operation, std::size_t) { return operation == Operation::kernel; }}};
    Kernel kernel{[] { FAIL(); }};
    rig.queue->launch(kernel);
    rig.finish();
    EXPECT_TRUE(kernel.failed());
}

TEST(SimBackend, EventsOrderQueuesWithoutBlockingTheCaller) {
    Rig rig{{.max_delay = std::chrono::microseconds{200}}};
    std::promise<void> gate;
    int value = 0;
    Kernel first{[&] {
        gate.get_future().wait();
        value = 2;
    }};
    Kernel second{[&] { value *= 3; }};

    const auto other = rig.device().make_queue(QueueUse::compute);
    const auto produced = rig.device().make_event(false);
    other->launch(first);
    other->record(*produced);
    rig.queue->wait_for(*produced);
    rig.queue->launch(second);
    EXPECT_FALSE(produced->reached());
    gate.set_value();
    rig.finish();
    EXPECT_EQ(value, 6);
}

} // namespace
} // namespace yoke::sim
