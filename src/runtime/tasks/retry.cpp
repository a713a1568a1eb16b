#include "runtime/tasks/retry.hpp"

#include "runtime/engine.hpp"
#include "runtime/handles/lifetime.hpp"
#include "runtime/tasks/execution.hpp"

#include <fmt/format.h>

namespace yoke::detail {
namespace {

/// A handle's contents on the host, as they were.
class Snapshot {
public:
    Snapshot(Thread& thread, const DataState& data) : thread_{&thread}, data_{&data}, copy_{&create_copy(data)} {
        for_each_copy(Direction::local, copy_->host, data_->host, copy_on_host);
    }
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;
    ~Snapshot() { release_data(*thread_, *copy_); }

    void restore() const { for_each_copy(Direction::local, data_->host, copy_->host, copy_on_host); }

private:
    Thread* thread_;
    const DataState* data_;
    DataState* copy_;
};

} // namespace

void check_retry(const Submission& submission) {
    if (submission.rare->retries == 0 || submission.type->can_run_again()) return;
    throw UsageError{fmt::format("'{}' cannot be retried: its body could use up an argument that is not trivially "
                                 "copyable, so capture that instead",
                                 submission.name ? *submission.name : "unnamed")};
}

void call_with_retries(Thread& thread, Task& task, const std::function<void()>& attempt) {
    std::deque<Snapshot> snapshots;
    for (const Operand operand : task.operands()) {
        if (operand.data()->footprint > 0 && updates(task, operand)) snapshots.emplace_back(thread, *operand.data());
    }
    for (; task.rare->may_retry(); ++task.rare->failed_attempts) {
        try {
            return attempt();
        } catch (...) {
            for (const Snapshot& snapshot : snapshots) snapshot.restore();
        }
        if (const FailurePointer cancelled = cancellation(thread, task)) std::rethrow_exception(cancelled->info.error);
    }
    attempt();
}

void retry(Engine& engine, Operation& kernel, WorkerId worker) {
    Task& task = *kernel.task;
    engine.coherence->withdraw(kernel);
    ++task.rare->failed_attempts;
    if (task.rare->stands_in) return engine.hand_to(worker, task);
    engine.policy->take_back(task, worker);
    engine.policy->push(task, std::nullopt);
}

} // namespace yoke::detail
