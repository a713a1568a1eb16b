#pragma once

#include "world.hpp"

#include <yoke/backend.hpp>

#include <map>

namespace yoke::test {

/// The sizes of blocks of memory, by address.
using Allocations = std::map<const std::byte*, std::size_t>;

/// Host memory that seeded devices can copy.
class PinnedMemory final : public std::pmr::memory_resource {
public:
    explicit PinnedMemory(World& world) : world_{&world} {}

    [[nodiscard]] const Allocations& allocations() const { return allocations_; }

private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* address, std::size_t bytes, std::size_t alignment) override;
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    World* world_;
    Allocations allocations_;
};

/// A device with real memory, whose queues move only when they are told to. It is as unkind as the backend interface
/// allows: memory is spoilt when it changes hands, and a failed copy leaves rubbish behind.
class SeededDevice final : public Device {
public:
    /// `peers` are the devices that it can copy from.
    SeededDevice(World& world, WorkerInfo info, std::shared_ptr<PinnedMemory> pinned,
                 const std::vector<SeededDevice*>& peers);
    ~SeededDevice() override;

    /// Runs the next command in one of the queues for transfers, or for kernels. Returns false if none can run.
    bool step(bool transfers);

    [[nodiscard]] WorkerInfo describe() const override { return info_; }
    void attach_thread() override {}
    std::unique_ptr<Queue> make_queue(QueueUse use) override;
    std::unique_ptr<Event> make_event(bool timed) override;
    std::byte* allocate(std::size_t bytes) override;
    void deallocate(std::byte* address) noexcept override;
    void place(std::byte* address, const Part& part) override;
    std::shared_ptr<std::pmr::memory_resource> pinned_memory() override { return pinned_; }
    [[nodiscard]] Residence locate(const std::byte* address, std::size_t bytes) const override;
    [[nodiscard]] bool copies_from(const Device& /*source*/) const override { return !peers_->empty(); }
    [[nodiscard]] bool is_lost() override { return lost_; }

private:
    class SeededQueue;
    class SeededEvent;
    struct alignas(256) Line {
        std::array<std::byte, 256> bytes;
    };

    /// Whether the operation fails, which it does for good once the device is lost.
    bool fails(Fault fault);
    /// Returns whether it succeeded.
    bool carry_out(const Copy& copy);

    World* world_;
    WorkerInfo info_;
    std::shared_ptr<PinnedMemory> pinned_;
    const std::vector<SeededDevice*>* peers_;
    std::vector<Line> arena_; ///< So that the order of addresses depends on the seed alone.
    Allocations allocations_;
    std::vector<SeededQueue*> queues_;
    bool lost_ = false;
};

} // namespace yoke::test
