#pragma once

#include "data/operations.hpp"
#include "memory/slab_pool.hpp"

namespace yoke::detail {

/// What data takes on a device that pads each array to a multiple of `granule` elements.
std::size_t padded_bytes(const AnyLayout& layout, std::size_t granule);

/// A handle's copy on one node.
struct Replica {
    Residency* residency = nullptr;
    NodeId node = host_node;
    OperationRef filling;      ///< The copy that is making it valid.
    std::uint64_t version = 0; ///< Of the contents that it holds at this moment; 0 if it holds none.

    // On a device:
    std::vector<std::byte*> parts; ///< Empty while it has no memory.
    std::size_t pooled_bytes = 0;  ///< 0 if its memory is borrowed or managed, and so never evicted.
    std::uint32_t pins = 0;
    bool cleaning = false; ///< It is being written back to make room.
    bool unwanted = false; ///< It goes to the front of the victims when its last pin ends.
    Replica* older = nullptr;
    Replica* newer = nullptr;
};

/// One device's memory, and its unpinned replicas in the order that they should be evicted. Nothing here depends on
/// the number of handles. Its caller serializes access.
class DeviceMemory {
public:
    DeviceMemory(Device& device, std::size_t capacity);

    [[nodiscard]] std::size_t granule() const { return granule_; }
    /// Gives a pinned replica packed memory for `layout`. Returns false if there is no room.
    bool allocate(Replica& replica, const AnyLayout& layout, std::size_t footprint);
    /// Takes an unpinned replica's memory away.
    void free(Replica& replica);
    bool regroup(std::span<const std::size_t> blocks) { return pool_.regroup(blocks); }

    void pin(Replica& replica);
    void unpin(Replica& replica);
    /// Makes it the next victim, now or when it is unpinned.
    void demote(Replica& replica);
    /// Makes an unpinned replica the next victim.
    void put_first(Replica& replica);
    /// Notes that a write-back of the replica has begun, which keeps it out of the victims until it is unpinned.
    void start_cleaning(Replica& replica);

    /// Null if every replica is pinned. Later ones follow through `newer`.
    [[nodiscard]] Replica* first_victim() const { return oldest_; }

    /// A bounded sample, in order: the least recently used, and the most, which a loop will need last.
    [[nodiscard]] std::vector<Replica*> some_victims() const;

    /// How much it tries to have free, or ready to be freed without a copy.
    [[nodiscard]] std::size_t reserve() const { return capacity() / 8; }
    /// Whether taking `bytes` would cut into the reserve. Any thread may ask, as for `pinned`.
    [[nodiscard]] bool is_short_of(std::size_t bytes) const { return used() + bytes + reserve() > capacity(); }
    [[nodiscard]] std::size_t capacity() const { return pool_.capacity(); }
    [[nodiscard]] std::size_t used() const { return used_.load(std::memory_order_relaxed); }
    [[nodiscard]] std::size_t cleaning() const { return cleaning_; }
    /// Any thread may ask. Relaxed: without the caller's lock it is a hint.
    [[nodiscard]] std::size_t pinned() const { return pinned_.load(std::memory_order_relaxed); }

private:
    void link(Replica& replica, bool first);
    void unlink(Replica& replica);
    void set_pinned(std::size_t bytes) { pinned_.store(bytes, std::memory_order_relaxed); }

    Device* device_;
    std::size_t granule_;
    SlabPool pool_;
    Replica* oldest_ = nullptr;
    Replica* newest_ = nullptr;
    std::size_t cleaning_ = 0;
    std::atomic<std::size_t> used_{0};
    std::atomic<std::size_t> pinned_{0};
};

} // namespace yoke::detail
