#pragma once

// What the engine tells its tracer. The `trace_` and `annotate_` functions are called only if it has one, and every
// thread then has a probe.

#include "data/replicas.hpp"
#include "graph/failure.hpp"
#include "runtime/thread.hpp"

#include <yoke/backend.hpp>

namespace yoke::trace {
class BatchShare;
class DeviceClock;
class Tracer;
} // namespace yoke::trace

namespace yoke::detail {

struct Stretch;

/// Returns null if nothing is to observe the engine.
std::shared_ptr<trace::Tracer> make_tracer(const Engine& engine);
trace::Probe* make_probe(const Engine& engine);

/// @name The graph. Each is called under the locks that order the task, before it is sealed.
/// @{
void trace_linked(Thread& thread, Task& task, std::span<const Operand> operands);
void trace_partition_step(Thread& thread, const Task& step, const Partition& partition, Mode of_parent,
                          Mode of_children);
/// `end` follows the reducing tasks, and later the tasks that combine their copies.
void trace_reduction_end(Thread& thread, Task& end, DataState& data);
void trace_combining(Thread& thread, const Task& task, const Task& end, bool is_last);
void trace_tag(Thread& thread, Task& gate, DataState& token);
void trace_signaller(Thread& thread, const Task& task, const Task& gate);
/// A gate whose operands are the stretch's own then stands for a replay of its members.
void trace_recorded(Thread& thread, const Stretch& stretch);
/// @}

/// @name On the host
/// @{
/// Returns the time, for `trace_end`.
std::int64_t trace_start(Thread& thread, Task& task);
void trace_end(Thread& thread, Task& task, std::int64_t start, bool ran, const FailurePointer& failure);
void trace_granted(Thread& thread, const Task& hold);
void trace_message(Thread& thread, const Task& loan, int peer, std::uint64_t number, std::size_t bytes);
/// Of a guard or a loan.
void trace_released(Thread& thread, const Task& task, const FailurePointer& failure);
/// @}

/// @name Data
/// @{
void trace_created(const DataState& data);
void trace_host_memory(Engine& engine);
MemoryWatcher memory_tracer(Engine& engine);
/// @}

/// Records that a thread of the program waits for as long as it lives.
class TracedWait {
public:
    enum class For : bool { tasks, window };

    TracedWait(Thread& thread, For what);
    TracedWait(const TracedWait&) = delete;
    TracedWait& operator=(const TracedWait&) = delete;
    ~TracedWait();

private:
    trace::Probe* probe_;
    For what_;
    std::int64_t start_;
};

/// Records that the thread's worker is in a task's team for as long as it lives. The task must not have started.
class TracedMember {
public:
    TracedMember(Thread& thread, const Task& task);
    TracedMember(const TracedMember&) = delete;
    TracedMember& operator=(const TracedMember&) = delete;
    ~TracedMember();

private:
    Thread* thread_;
    const std::string* name_;
    std::int64_t start_ = 0;
};

/// @name On devices
/// @{
/// Makes some queues of one device, whose work can be timed if the engine times tasks.
class QueueMaker {
public:
    QueueMaker(const Engine& engine, const WorkerInfo& worker);
    [[nodiscard]] std::unique_ptr<Queue> operator()(QueueUse use) const;

private:
    Device* device_;
    std::shared_ptr<trace::DeviceClock> clock_;
};

/// Null unless the work is timed.
using WorkTimer = std::shared_ptr<const trace::BatchShare>;
/// Call it just before putting a task or a copy on a queue from a `QueueMaker`.
WorkTimer time_next_work(Queue& queue);
/// Call it once the work's own event is reached. Throws `DeviceError` if the timer's event was told of a fault instead.
void check_timed_work(const trace::BatchShare& timer);
/// Around the call of a body that launches work.
void annotate_start(Thread& thread, const Task& task);
void annotate_end(Thread& thread);
void trace_kernel(Thread& thread, const Operation& kernel, WorkerId worker, const WorkTimer& timer, bool ran);
/// `stand_in` is about to run in place of a task whose device is lost.
void trace_stand_in(Thread& thread, const Task& stand_in, const Task& task);
/// A copy without a timer took the last `seconds`.
void trace_copy(Thread& thread, const Operation& copy, const WorkTimer& timer, double seconds);
/// @}

} // namespace yoke::detail
