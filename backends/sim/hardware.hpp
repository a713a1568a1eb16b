#pragma once

#include "memory.hpp"

#include <yoke/sim.hpp>

#include <atomic>
#include <deque>
#include <vector>

namespace yoke::sim {

/// What the devices of one runtime share: their memories, and the rules of the bus between them.
class Hardware {
public:
    explicit Hardware(Options options);

    [[nodiscard]] const Options& options() const { return options_; }
    [[nodiscard]] DeviceMemory& memory(std::size_t device) { return memories_[device]; }
    [[nodiscard]] const std::shared_ptr<PinnedMemory>& pinned() const { return pinned_; }
    /// A different number for each queue, which depends only on the seed and the order in which they are made.
    std::uint64_t next_seed() { return options_.seed * seeds_per_run + queues_++; }

    [[nodiscard]] bool fails(Operation operation, std::size_t device) const;
    /// Whether the device is lost, now if not before.
    [[nodiscard]] bool loses(Operation operation, std::size_t device) const;
    [[nodiscard]] bool is_lost(std::size_t device) const { return lost_[device]; }
    /// Throws `DeviceError` if a fault is injected into the operation.
    void start(Operation operation, std::size_t device) const;
    /// Throws `DeviceError` if real hardware could not do the copy asynchronously, or a fault is injected.
    void copy(const Copy& copy, std::size_t device) const;

private:
    static constexpr std::uint64_t seeds_per_run = 1024;

    [[nodiscard]] bool on_peer_of(std::size_t device, const std::byte* address, std::size_t bytes) const;
    /// Why the copy is not allowed, or null.
    [[nodiscard]] const char* objection(const Copy& copy, std::size_t device) const;

    Options options_;
    std::deque<DeviceMemory> memories_;
    mutable std::vector<std::atomic<bool>> lost_;
    std::shared_ptr<PinnedMemory> pinned_ = PinnedMemory::shared();
    std::atomic<std::uint64_t> queues_ = 0;
};

} // namespace yoke::sim
