#pragma once

#include "data/coherence.hpp"
#include "runtime/thread.hpp"

#include <deque>

namespace yoke::detail {

/// Takes over the work of one device, should that be lost. Only the device's thread uses it.
///
/// A task that the device has admitted has let its successors go, so it cannot go back to the policy. Instead a
/// *stand-in* calls its body on another worker, with *shadows* for operands: handles of their own over the same host
/// memory, which nothing else is waiting for. They run one at a time, in the order in which the kernels would have
/// ended.
class Rescue {
public:
    Rescue(Engine& engine, const WorkerInfo& device) : engine_{&engine}, device_{&device} {}

    /// Sends a task that the device has not admitted elsewhere. If it cannot, it dooms the task and returns false.
    bool divert(Task& task);
    /// Dooms another device's stand-in, for which this one will not find room.
    void refuse(Task& stand_in) const;
    /// Takes a kernel all of whose predecessors have been retired, or added before it.
    void add(Operation& kernel, bool was_called) { kernels_.push_back({&kernel, was_called}); }
    [[nodiscard]] bool has_kernels() const { return !kernels_.empty(); }
    /// Returns whether it did anything.
    bool advance(Thread& thread, std::vector<Coherence::Arrival>& arrivals);

private:
    enum class Stage : std::uint8_t { idle, under_way, over };
    struct Stranded {
        Operation* kernel;
        bool was_called;
    };

    [[nodiscard]] FailurePointer give_up(const Task& task, std::string_view reason) const;
    std::optional<WorkerId> pick_worker(Task& task);
    void send(Task& task, WorkerId worker);
    void begin(Thread& thread, Stranded stranded);
    void run_elsewhere(Thread& thread, Task& task);
    Task& create_stand_in(Thread& thread, Task& task, std::span<const Operand> operands);
    void end(FailurePointer failure);

    Engine* engine_;
    const WorkerInfo* device_;
    std::deque<Stranded> kernels_;
    std::atomic<std::size_t> turn_{0}; ///< Steps on other threads pick workers too.

    // For the first kernel. While it is under way, the steps that see to it own these.
    std::atomic<Stage> stage_{Stage::idle};
    FailurePointer outcome_;
    std::vector<UniqueData> shadows_;
    std::vector<Entry> entries_;
    TaskType stand_in_type_{{}, sizeof(Task*), alignof(Task*), &move_pointer, nullptr, false};

    static void move_pointer(void* to, void* from) { std::memcpy(to, from, sizeof(Task*)); }
};

} // namespace yoke::detail
