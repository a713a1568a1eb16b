#include "runtime/cpus/pacing.hpp"

namespace yoke::detail {
namespace {

using namespace std::chrono_literals;

/// A program that submits a task more often than this is taken to need a core.
constexpr auto busy_interval = 10us;
constexpr auto shortest_loan = 500us;
constexpr auto longest_loan = 8ms;
/// At this rate, passing tasks between cores one by one would be much of their cost.
constexpr auto flood_interval = 2us;
/// Workers that are less than this behind the submitter have caught up.
constexpr auto safe_distance = 80us;
constexpr auto absence_time = 250us;
/// A thread that runs its own tasks keeps the workers away for good, but another may have submitted some.
constexpr auto longest_absence = 1ms;
/// Counting the pending tasks takes a cache line from every thread.
constexpr auto between_counts = 10us;

} // namespace

void Pacing::note_progress(Thread& thread) {
    Pace& pace = thread.pace;
    const auto now = Clock::now();
    const auto elapsed = std::max(now - std::exchange(pace.noted_at, now), Clock::duration{1});
    const std::uint64_t created = thread.graph.created() - std::exchange(pace.created, thread.graph.created());
    const std::uint64_t done = thread.graph.done() - std::exchange(pace.done, thread.graph.done());
    // A worker that runs as many tasks as it submits feeds nobody.
    if (thread.seat && 2 * done > created) return;

    // Each lasts until the next call, if the thread goes on like this.
    const auto lasts = std::min<Clock::duration>(3 * elapsed, longest_loan);
    if (elapsed < created * flood_interval) {
        flood_.set(now + lasts);
        heels_.store(created * safe_distance / elapsed, std::memory_order_relaxed);
        set_hurried(false);
    }
    if (elapsed < created * busy_interval && !thread.is_worker && !thread.seat) borrow_core(thread, now, lasts);
}

void Pacing::set_hurried(bool hurried) {
    if (hurried_.load(std::memory_order_relaxed) != hurried) hurried_.store(hurried, std::memory_order_relaxed);
}

bool Pacing::should_stay_away(Clock::time_point now) {
    if (now >= flood_.get() || hurried_.load(std::memory_order_relaxed)) return false;
    if (now < absence_.get()) return true;
    const Clock::time_point due = next_count_.get();
    if (now < due || !next_count_.replace(due, now + between_counts)) return false;
    if (threads_->pending() >= heels_.load(std::memory_order_relaxed)) return false;
    absence_.set(now + absence_time);
    return true;
}

bool Pacing::should_stay_away(Clock::time_point now, Clock::time_point since) {
    return now - since < longest_absence && should_stay_away(now);
}

bool Pacing::has_spinner_on_this_core() const {
    const int core = spinners_core_.load(std::memory_order_relaxed);
    return core != no_core && core == sched_getcpu();
}

void Pacing::borrow_core(Thread& thread, Clock::time_point now, Clock::duration time) {
    Pace& pace = thread.pace;
    const Clock::time_point until = now + std::max<Clock::duration>(time, shortest_loan);
    // The first worker goes on running tasks, unless it is the only one.
    for (std::size_t worker = loans_.size(); worker-- > (loans_.size() > 1 ? 1U : 0U);) {
        const Clock::time_point seen = loans_[worker].get();
        const bool is_free = seen < now || (pace.lender == worker && seen == pace.lent_until);
        if (!is_free || !loans_[worker].replace(seen, until)) continue;
        pace.lender = static_cast<WorkerId>(worker);
        pace.lent_until = until;
        return;
    }
    pace.lender.reset();
}

std::optional<WorkerId> Pacing::return_core(Thread& thread) {
    const std::optional<WorkerId> lender = std::exchange(thread.pace.lender, std::nullopt);
    if (lender) loans_[*lender].replace(thread.pace.lent_until, {});
    return lender;
}

void Pacing::recall_core(WorkerId lender, std::uint64_t pending) {
    loans_[lender].awaited_below.store(pending + 1, std::memory_order_relaxed);
}

void Pacing::await_core(Thread& thread, WorkerId lender, Clock::duration time) {
    Loan& loan = loans_[lender];
    loan.renewed.wait_for(time);
    if (loan.awaited_below.exchange(0, std::memory_order_relaxed) != 0) return;
    thread.pace.lender = lender;
    thread.pace.lent_until = loan.get();
}

bool Pacing::must_lend(WorkerId worker) {
    if (loans_.empty()) return false;
    Loan& loan = loans_[worker];
    const Clock::time_point until = loan.get();
    const std::uint64_t below = loan.awaited_below.load(std::memory_order_relaxed);
    if (until == Clock::time_point{} && below == 0) return false;
    const auto now = Clock::now();
    if (now < until) return true;
    if (below == 0 || now < loan.next_count) return false;
    loan.next_count = now + between_counts;
    if (threads_->pending() >= below) return false;
    loan.set(now + shortest_loan);
    return true;
}

void Pacing::wake_borrower(WorkerId worker) {
    if (loans_.empty()) return;
    Loan& loan = loans_[worker];
    if (loan.awaited_below.exchange(0, std::memory_order_relaxed) != 0) loan.renewed.raise();
}

} // namespace yoke::detail
