#include "runtime/virtual_time.hpp"

#include "runtime/engine.hpp"
#include "runtime/tasks/dispatch.hpp"
#include "runtime/tasks/execution.hpp"

namespace yoke::detail {
namespace {

auto as_worker(Engine& engine, WorkerId cpu, const auto& step) {
    Thread& thread = engine.threads.current();
    thread.seat = cpu;
    const auto result = step(thread);
    thread.seat.reset();
    return result;
}

} // namespace

bool VirtualTime::advance_device(std::size_t index) {
    return engine_->devices[index]->advance(engine_->threads.current());
}

Task* VirtualTime::find_task(WorkerId cpu) {
    return as_worker(*engine_, cpu, [&](Thread& /*thread*/) { return engine_->cpus.find(cpu); });
}

bool VirtualTime::start_task(WorkerId cpu, Task& task) {
    return as_worker(*engine_, cpu, [&](Thread& thread) { return prepare(thread, task, cpu); });
}

Task* VirtualTime::end_task(WorkerId cpu, Task& task) {
    return as_worker(*engine_, cpu, [&](Thread& thread) {
        run_body(thread, task, cpu, nullptr);
        return drain_keeping_one(thread, cpu);
    });
}

} // namespace yoke::detail
