#include "runtime/thread.hpp"

#include "runtime/engine.hpp"
#include "runtime/tracing.hpp"
#include "runtime/waits/blockage.hpp"

#include <fmt/format.h>

namespace yoke::detail {
namespace {

std::uint64_t new_id() {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
}

/// Orders all that an ended thread did before the thread that inherits its identifier.
class Departure {
public:
    Departure() { std::ignore = count.load(); }
    Departure(const Departure&) = delete;
    Departure& operator=(const Departure&) = delete;
    ~Departure() { ++count; }

private:
    static inline std::atomic<std::uint64_t> count{0};
};

} // namespace

bool Thread::is_in_plain_body() const {
    return has_worker() && !is_draining() && !in_team && innermost && innermost->task() && !innermost->is_finishing();
}

WorkerLock::Hold* InsideTask::add_hold() const {
    if (hold_ || !thread_->running_on || !thread_->has_worker()) return nullptr;
    return &hold_.emplace(thread_->engine.cpus.lock_of(*thread_->running_on));
}

void InsideTask::rely_on_worker() const {
    if (thread_->is_draining()) return; // the caller is a policy, whose guard the holder may need
    if (WorkerLock::Hold* hold = add_hold()) hold->take_unless_deadlocked(thread_->engine.config);
}

void InsideTask::rely_on_worker_from_start() const {
    if (WorkerLock::Hold* hold = add_hold()) hold->take();
}

void InsideTask::report_overlap() const {
    throw DeadlockError{fmt::format("two tasks that each need {} to themselves ran at once, as one seemed to wait for "
                                    "the other. Each is pinned to that worker, or has asked for the current one",
                                    thread_->engine.place_of(*thread_))};
}

WorkerLock::Hold* InsideTask::find_hold() const {
    for (const InsideTask* frame = this; frame; frame = frame->outer_) {
        if (frame->hold_) return &*frame->hold_;
    }
    return nullptr;
}

constinit thread_local Threads::LastUsed Threads::last_used{0, nullptr};

Threads::Threads(Engine& engine) : engine_{&engine}, id_{new_id()} {}

Thread& Threads::find_current() {
    static thread_local const Departure departure;
    const std::scoped_lock lock{mutex_};
    const auto [entry, is_new] = by_id_.try_emplace(std::this_thread::get_id(), *engine_, pools_, data_blocks_);
    Thread& thread = entry->second;
    thread.system_id = own_thread_id();
    if (is_new) {
        thread.probe = make_probe(*engine_);
        thread.older = newest_;
        newest_ = &thread;
    }
    last_used = {id_, &thread};
    return thread;
}

std::uint64_t Threads::sum(const auto& count) const {
    std::uint64_t total = 0;
    for (const Thread* thread = newest_; thread; thread = thread->older) total += count(*thread);
    return total;
}

std::uint64_t Threads::created() const {
    return sum([](const Thread& thread) { return thread.graph.created(); });
}

std::uint64_t Threads::done() const {
    return sum([](const Thread& thread) { return thread.graph.done(); });
}

std::vector<pid_t> Threads::draining() const {
    std::vector<pid_t> ids;
    for (const Thread* thread = newest_; thread; thread = thread->older) {
        if (thread->is_draining()) ids.push_back(thread->system_id);
    }
    return ids;
}

std::uint64_t Threads::pending() const {
    // In this order, every task seen to be done is also seen to be created.
    const std::uint64_t ended = done();
    return created() - ended;
}

} // namespace yoke::detail
