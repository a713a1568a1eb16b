#include "runtime/tracing.hpp"

#include "runtime/engine.hpp"
#include "runtime/replay/tape.hpp"
#include "trace/timed_queue.hpp"
#include "trace/tracer.hpp"

#include <cmath>

namespace yoke::detail {
namespace {

using trace::NodeKind;
using trace::Outcome;
using trace::Probe;
using trace::Ticks;

bool is_recording(const Probe& probe) {
    return probe.tracer.is_recording();
}

Ticks time_on(const Probe& probe) {
    return probe.tracer.clock().now();
}

Ticks ticks_in(const Probe& probe, double seconds) {
    return std::llround(seconds * probe.tracer.clock().ticks_per_second());
}

trace::Header header_at(Ticks time, const void* subject, auto detail, std::uint32_t place = trace::no_worker) {
    return {.time = time,
            .subject = subject,
            .detail = static_cast<std::uint8_t>(detail),
            .place = static_cast<std::uint16_t>(place)};
}

/// Logs a record of this moment, unless the trace is paused.
template <class Record>
void log_now(Probe& probe, const void* subject, std::uint32_t place, auto... fields) {
    if (is_recording(probe)) probe.log.add(Record{header_at(time_on(probe), subject, 0, place), fields...});
}

trace::Submitted submitted_now(const Probe& probe, const Task& task, NodeKind kind) {
    return {header_at(time_on(probe), &task, kind), task.name, task.priority, task.flops};
}

void log_created(Probe& probe, const DataState& data) {
    probe.log.add(trace::Created{header_at(time_on(probe), &data, data.borrowed), data.exact_bytes()});
}

/// Logs the handles that were made during a pause, ahead of the first record that names them.
void introduce(Probe& probe, std::span<const Operand> operands) {
    for (const Operand operand : operands) {
        if (const DataState& data = *operand.data(); data.unlogged && data.unlogged.exchange(false))
            log_created(probe, data);
    }
}

void log_node(Probe& probe, const Task& task, NodeKind kind, std::span<const Operand> operands) {
    if (!is_recording(probe)) return;
    introduce(probe, operands);
    probe.log.add(submitted_now(probe, task, kind), std::as_bytes(operands));
}

NodeKind kind_of_body(const Task& task) {
    if (!task.rare) return NodeKind::task;
    return task.rare->worker ? NodeKind::task_on_worker : task.rare->kind ? NodeKind::task_on_kind : NodeKind::task;
}

/// An address that stands for the moment when all that reduce have ended.
const void* start_of_combining(const Task& end) {
    return &end.payload;
}

/// Logs the error of a task that failed, which has to come before its end.
Outcome log_outcome(Probe& probe, const Task& task, Ticks time, bool ran, const FailurePointer& failure) {
    if (!failure) [[likely]]
        return Outcome::done;
    if (!ran) return Outcome::skipped;
    constexpr std::size_t longest = 1000;
    const std::string text = message_of(failure->info.error).substr(0, longest);
    probe.log.add(trace::Failed{{time, &task}}, std::as_bytes(std::span{text}));
    return Outcome::failed;
}

} // namespace

std::shared_ptr<trace::Tracer> make_tracer(const Engine& engine) {
    std::unique_ptr<Annotator> annotator;
    for (const auto& backend : engine.hardware.backends) {
        if (!annotator) annotator = backend->make_annotator();
    }
    if (!annotator && !engine.config.is_timed()) return nullptr;
    std::function<double()> virtual_seconds;
    if (const VirtualTime* time = engine.hardware.virtual_time) virtual_seconds = [time] { return time->now(); };
    return std::make_shared<trace::Tracer>(engine.config, engine.hardware.workers, std::move(virtual_seconds),
                                           std::move(annotator));
}

Probe* make_probe(const Engine& engine) {
    return engine.tracer ? &engine.tracer->add_probe() : nullptr;
}

void trace_linked(Thread& thread, Task& task, std::span<const Operand> operands) {
    Probe& probe = *thread.probe;
    if (task.role == Role::body || task.role == Role::inline_body) [[likely]] {
        log_node(probe, task, kind_of_body(task), operands);
    } else if (task.role == Role::hold) {
        log_node(probe, task, NodeKind::acquire, operands);
    } else if (task.role == Role::loan) {
        log_node(probe, task, operands.front().writes() ? NodeKind::receive : NodeKind::send, operands);
    } else if (task.role == Role::gate) {
        log_now<trace::Replayed>(probe, operands.data(), 0);
    }
}

void trace_partition_step(Thread& thread, const Task& step, const Partition& partition, Mode of_parent,
                          Mode of_children) {
    std::vector<Operand> operands{{partition.parent, of_parent}};
    for (const auto& child : partition.children) operands.emplace_back(child.get(), of_children);
    log_node(*thread.probe, step, NodeKind::partition, operands);
}

/// The combining tasks go between two joins.
void trace_reduction_end(Thread& thread, Task& end, DataState& data) {
    Probe& probe = *thread.probe;
    if (!is_recording(probe)) return;
    const std::array operands{Operand{&data, Mode::write}};
    introduce(probe, operands);
    for (const void* join : {start_of_combining(end), static_cast<const void*>(&end)})
        probe.log.add(trace::Submitted{header_at(time_on(probe), join, NodeKind::reduction)},
                      std::as_bytes(std::span{operands}));
}

void trace_combining(Thread& thread, const Task& task, const Task& end, bool is_last) {
    log_now<trace::Follows>(*thread.probe, &task, 0, start_of_combining(end));
    if (is_last) log_now<trace::Follows>(*thread.probe, &end, 0, &task);
}

void trace_tag(Thread& thread, Task& gate, DataState& token) {
    log_node(*thread.probe, gate, NodeKind::tag, std::array{Operand{&token, Mode::write}});
}

void trace_signaller(Thread& thread, const Task& task, const Task& gate) {
    log_now<trace::Follows>(*thread.probe, &gate, 0, &task);
}

/// Even during a pause, as the replays may come after it.
void trace_recorded(Thread& thread, const Stretch& stretch) {
    Probe& probe = *thread.probe;
    for (const Stretch::Member& member : stretch.members) {
        Task& task = *member.task;
        introduce(probe, task.operands());
        probe.log.add(trace::Recorded{submitted_now(probe, task, kind_of_body(task)), stretch.operands.data(),
                                      &member == &stretch.members.front()},
                      std::as_bytes(task.operands()));
    }
}

Ticks trace_start(Thread& thread, Task& task) {
    annotate_start(thread, task);
    const Probe& probe = *thread.probe;
    // A simulation comes to a task when its time is up.
    if (const VirtualTime* time = thread.engine.hardware.virtual_time; time && thread.running_on) [[unlikely]]
        return ticks_in(probe, time->now() - time->cpu_seconds(task));
    return time_on(probe);
}

void trace_end(Thread& thread, Task& task, Ticks start, bool ran, const FailurePointer& failure) {
    Probe& probe = *thread.probe;
    const Ticks end = time_on(probe);
    annotate_end(thread);
    const auto worker = static_cast<std::uint16_t>(thread.running_on.value_or(trace::no_worker));
    if (ran) probe.totals.add_task(task.name, worker, task.type->entries, 1, end - start);
    if (!is_recording(probe)) return;
    probe.runs.add();
    probe.log.add(trace::Ran{header_at(end, &task, log_outcome(probe, task, end, ran, failure), worker), start});
}

void trace_granted(Thread& thread, const Task& hold) {
    log_now<trace::Began>(*thread.probe, &hold, 0);
}

void trace_message(Thread& thread, const Task& loan, int peer, std::uint64_t number, std::size_t bytes) {
    log_now<trace::Message>(*thread.probe, &loan, 0, number, bytes, peer);
}

void trace_released(Thread& thread, const Task& task, const FailurePointer& failure) {
    Probe& probe = *thread.probe;
    if (!is_recording(probe)) return;
    const Ticks end = time_on(probe);
    probe.log.add(
        trace::Ran{header_at(end, &task, log_outcome(probe, task, end, true, failure)), trace::Ran::began_earlier});
}

/// During a pause it is put off until a task names the handle, unless a copy or an eviction could do so first.
void trace_created(const DataState& data) {
    Probe& probe = *data.engine->threads.current().probe;
    if (is_recording(probe) || (data.footprint > 0 && data.engine->has_devices())) return log_created(probe, data);
    data.unlogged = probe.tracer.has_trace();
}

void trace_host_memory(Engine& engine) {
    log_now<trace::MemoryUsed>(*engine.threads.current().probe, nullptr, host_node,
                               engine.host_memory.resident_bytes());
}

MemoryWatcher memory_tracer(Engine& engine) {
    return [&engine](NodeId node, std::size_t bytes, const DataState* evicted) {
        Probe& probe = *engine.threads.current().probe;
        evicted ? log_now<trace::Evicted>(probe, evicted, node, bytes)
                : log_now<trace::MemoryUsed>(probe, nullptr, node, bytes);
    };
}

TracedWait::TracedWait(Thread& thread, For what)
    : probe_{thread.depth == 0 ? thread.probe : nullptr}, what_{what}, start_{probe_ ? time_on(*probe_) : 0} {}

TracedWait::~TracedWait() {
    if (probe_ && is_recording(*probe_))
        probe_->log.add(trace::Waited{header_at(time_on(*probe_), nullptr, what_), start_});
}

TracedMember::TracedMember(Thread& thread, const Task& task) : thread_{&thread}, name_{task.name} {
    if (!thread.probe) return;
    log_now<trace::Enlisted>(*thread.probe, &task, *thread.seat);
    annotate_start(thread, task);
    start_ = time_on(*thread.probe);
}

TracedMember::~TracedMember() {
    Probe* probe = thread_->probe;
    if (!probe) return;
    probe->totals.add_task(name_, static_cast<std::uint16_t>(*thread_->seat), {}, 0, time_on(*probe) - start_);
    annotate_end(*thread_);
}

QueueMaker::QueueMaker(const Engine& engine, const WorkerInfo& worker)
    : device_{&engine.hardware.device(worker)},
      clock_{engine.config.is_timed() ? std::make_shared<trace::DeviceClock>(*device_, engine.tracer->clock())
                                      : nullptr} {}

std::unique_ptr<Queue> QueueMaker::operator()(QueueUse use) const {
    std::unique_ptr<Queue> queue = device_->make_queue(use);
    return clock_ ? std::make_unique<trace::TimedQueue>(std::move(queue), clock_) : std::move(queue);
}

WorkTimer time_next_work(Queue& queue) {
    auto* timed = dynamic_cast<trace::TimedQueue*>(&queue);
    return timed ? std::make_shared<trace::BatchShare>(timed->join_batch()) : nullptr;
}

void check_timed_work(const trace::BatchShare& timer) {
    timer.check();
}

void annotate_start(Thread& thread, const Task& task) {
    static const Name unnamed{trace::name_or_default(nullptr)};
    if (Annotator* annotator = thread.probe->tracer.annotator())
        annotator->begin(task.name ? *task.name : unnamed.text());
}

void annotate_end(Thread& thread) {
    if (Annotator* annotator = thread.probe->tracer.annotator()) annotator->end();
}

void trace_stand_in(Thread& thread, const Task& stand_in, const Task& task) {
    log_now<trace::StandsIn>(*thread.probe, &stand_in, 0, &task);
}

void trace_kernel(Thread& thread, const Operation& kernel, WorkerId worker, const WorkTimer& timer, bool ran) {
    const Task& task = *kernel.task;
    if (task.role != Role::body) return;
    Probe& probe = *thread.probe;
    const Ticks now = time_on(probe);
    const trace::Interval interval = timer ? timer->interval() : trace::Interval{now, now};
    const auto tasks = static_cast<std::uint32_t>(task.rare ? task.rare->stands_for : 1);
    if (ran && timer) {
        probe.totals.add_task(task.name, static_cast<std::uint16_t>(worker), task.type->entries, tasks,
                              interval.end - interval.start);
    }
    if (!is_recording(probe)) return;
    probe.runs.add();
    const FailurePointer failure = thread.engine.coherence->failure_of(kernel);
    probe.log.add(trace::RanOnDevice{header_at(now, &task, log_outcome(probe, task, now, ran, failure), worker),
                                     interval, timer ? timer->batch_size() : 1, tasks});
}

void trace_copy(Thread& thread, const Operation& copy, const WorkTimer& timer, double seconds) {
    if (copy.is_void) return;
    Probe& probe = *thread.probe;
    const Ticks now = time_on(probe);
    const trace::Interval interval = timer ? timer->interval() : trace::Interval{now - ticks_in(probe, seconds), now};
    const auto node_of = [](Operation::Use use) { return use.replica ? use.replica->node : host_node; };
    const NodeId from = node_of(copy.uses.back());
    const NodeId to = node_of(copy.uses.front());
    const bool failed = copy.failed;
    if (!failed) probe.totals.add_copy(from, to, interval.end - interval.start);
    log_now<trace::Copied>(probe, copy.uses.front().residency->data, 0, interval, copy.bytes, from, to, copy.staged,
                           failed);
}

} // namespace yoke::detail
