#pragma once

#include "data/data_state.hpp"
#include "data/device_memory.hpp"

#include <yoke/runtime.hpp>
#include <yoke/scheduler.hpp>

#include <deque>

namespace yoke::detail {

/// One bit for each memory node.
using NodeSet = std::uint64_t;
inline constexpr std::size_t max_nodes = 64;

constexpr NodeSet only(NodeId node) {
    return NodeSet{1} << node;
}

/// Where a handle's contents are, or will be once the operations committed so far have run.
/// A replica is modified if it alone is valid, and shared if others are too.
struct Residency {
    DataState* data = nullptr;
    std::atomic<NodeSet> valid{0}; ///< Relaxed: the lock orders it, and without the lock it is a hint.
    std::vector<Replica> replicas; ///< By node.
    OperationRef writer;
    std::vector<OperationRef> readers; ///< Kernels and copies since the writer.
    std::size_t uses = 0;
    std::uint64_t version = 0; ///< Goes up with each write that is committed to, and when the record is reused.
    /// A kernel was given fresh memory to write, or a copy task has failed, and the last writer has not yet succeeded.
    bool may_be_blank = false;

    [[nodiscard]] NodeSet valid_nodes() const { return valid.load(std::memory_order_relaxed); }
    [[nodiscard]] bool is_valid(NodeId node) const { return (valid_nodes() & only(node)) != 0; }
    void set_valid(NodeSet nodes) { valid.store(nodes, std::memory_order_relaxed); }
    void add_reader(Operation& operation);
};

/// Whether the replica is managed memory, which the host's copy shares.
bool is_alias(const Replica& replica);
/// Whether the kernel has such an operand, of which the host can keep no earlier version.
bool uses_alias(const Operation& kernel);

/// Gets the bytes in use on a device as they change; or, with `evicted`, those that dropping its replica will free.
using MemoryWatcher = std::function<void(NodeId node, std::size_t bytes, const DataState* evicted)>;

struct DeviceSpec {
    Device* device;
    std::size_t capacity;
};

/// The replicas of all handles: it gives them memory, plans the copies between them, and evicts them.
/// Its caller serializes access.
class Replicas {
public:
    enum class Room : std::uint8_t { reserved, later, never };

    /// The devices are nodes 1, 2 and so on.
    Replicas(std::span<const DeviceSpec> devices, OperationGraph& operations, FailureLog& failures);

    /// Starts a record for data that has none, valid on the host.
    Residency& track(DataState& data);
    /// Adds a use to the operation, and pins the node's replica if there is one to pin.
    void use(Operation& operation, Residency& residency, std::optional<NodeId> node);
    /// Ends the operation's uses, and forgets what is no longer needed.
    void end_uses(Operation& operation);

    /// @name Room on a device
    /// @{
    /// Gives the replicas that `kernel` uses memory, all or none. If not, its uses end, and write-backs may begin.
    Room reserve(Operation& kernel);
    /// Gives one pinned replica memory, if evicting clean ones makes room.
    bool attach(Replica& replica);
    /// Writes back the next victims while there is still room, so that evicting them will not have to wait.
    void clean_ahead(NodeId node);
    void demote(Residency& residency);
    /// Moves enough of `order` to the front of the victims to make `missing` bytes of room, and a reserve.
    /// `replicas` are what it was made from; they may have changed since.
    void put_first(NodeId node, std::span<Replica* const> replicas, std::span<const Datum> order, std::size_t missing);
    /// @}

    void prefetch(DataState& data, NodeId node);
    /// Plans the copies that make the replica valid, and returns the last, if any is outstanding.
    OperationRef make_valid(Residency& residency, NodeId node, std::int64_t priority);
    /// Makes all other replicas invalid, for a write.
    void make_exclusive(Residency& residency, NodeId node);
    /// As `make_exclusive`, for contents that are there already, or that no operation will bring.
    void take_as_written(Residency& residency, NodeId node);
    /// Takes the outcome of a copy into account.
    void copied(Operation& copy);
    /// Says that a task is waiting for write-backs to make room on the node.
    void await_room(NodeId node) { nodes_[node - 1].is_room_awaited = true; }
    /// Ends that wait. Returns why a write-back failed during it, if one did.
    FailurePointer take_cleaning_failure(NodeId node);

    /// @name Lost devices
    /// What has been committed to stays in order, with the host's memory in place of the device's.
    /// @{
    /// Any thread may ask.
    [[nodiscard]] NodeSet lost_nodes() const { return lost_; }
    [[nodiscard]] const FailurePointer& loss(NodeId node) const { return nodes_[node - 1].loss; }
    void lose(NodeId node, FailurePointer loss);
    /// Brings the version that `use` reads to the host from a device that works, and returns the copy to wait for,
    /// if there is one. Returns nothing if that version is gone.
    std::optional<OperationRef> salvage(Operation::Use use);
    /// Asked when a copy is ready. If it returns false, the copy will be ready once more.
    bool may_start(Operation& copy);
    /// Turns a copy from a lost device to another into an upload.
    void reroute(Operation& copy);
    /// @}

    [[nodiscard]] Device& device(NodeId node) const { return *nodes_[node - 1].device; }
    [[nodiscard]] static Binding binding(const Residency& residency, NodeId node);
    [[nodiscard]] const DeviceMemory& memory(NodeId node) const { return nodes_[node - 1].memory; }
    void add_to(Statistics& statistics) const;
    /// Cuts all handles loose from their records. No operation may be outstanding.
    void abandon_all();
    void watch_memory(MemoryWatcher watcher) { watcher_ = std::move(watcher); }

private:
    struct Node {
        explicit Node(DeviceSpec spec) : device{spec.device}, memory{*spec.device, spec.capacity} {}
        Device* device;
        DeviceMemory memory;
        bool is_room_awaited = false;
        FailurePointer cleaning_failure;
        FailurePointer loss;
        std::size_t outgoing_bytes = 0; ///< Of the downloads that are planned and have not ended.
    };

    DeviceMemory& memory_of(const Replica& replica) { return nodes_[replica.node - 1].memory; }
    [[nodiscard]] Residence locate(const DataState& data, NodeId node) const;
    [[nodiscard]] bool is_clean(const Replica& replica) const;
    bool evict_one(DeviceMemory& memory, std::size_t wanted);
    void write_back(Replica& replica);
    OperationRef download_under_way(const Operation::Use& of);
    void tidy(Residency& residency);
    void forget_lost_replicas(Residency& residency);
    [[nodiscard]] std::optional<NodeId> peer_source(const Residency& residency, NodeId target) const;
    [[nodiscard]] NodeId download_source(const Residency& residency) const;
    Operation& create_copy(Residency& residency, NodeId from, NodeId to, std::int64_t priority);
    void route(Operation& copy, NodeId from, NodeId to) const;
    void plan_copy(Residency& residency, NodeId from, NodeId to, std::int64_t priority);

    OperationGraph* operations_;
    FailureLog* failures_;
    std::deque<Node> nodes_;
    std::deque<Residency> records_; ///< Never shrinks, so that a policy's stale pointer can be read.
    std::vector<Residency*> free_records_;
    Statistics counts_;
    MemoryWatcher watcher_;
    alignas(cache_line) std::atomic<NodeSet> lost_{0};
};

} // namespace yoke::detail
