#include "runtime/cpus/worker_lock.hpp"

#include "runtime/waits/blockage.hpp"
#include "runtime/waits/patience.hpp"

namespace yoke::detail {
namespace {

constexpr std::uint64_t one_taking = std::uint64_t{1} << 32;
constexpr std::uint64_t one_more_holder = one_taking + 1;

bool is_held(std::uint64_t counts) {
    return counts % one_taking > 0;
}

std::uint32_t takings_in(std::uint64_t counts) {
    return static_cast<std::uint32_t>(counts / one_taking);
}

} // namespace

void WorkerLock::Hold::note_taken(std::uint64_t counts_before) {
    number_ = takings_in(counts_before + one_more_holder);
    if (is_held(counts_before)) {
        has_overlapped_ = true;
    } else {
        lock_->first_holder_.store(own_thread_id(), std::memory_order_relaxed);
    }
}

bool WorkerLock::Hold::try_take() {
    std::uint64_t counts = lock_->counts_;
    if (is_held(counts) || !lock_->counts_.compare_exchange_strong(counts, counts + one_more_holder)) return false;
    note_taken(counts);
    return true;
}

void WorkerLock::Hold::take() {
    if (try_take()) return;
    for (const ProgressWatch watch{0}; !try_take();) watch.nap();
}

/// Only a mutex proves a deadlock. Giving up fails tasks, so without proof it takes long, and longest behind a holder
/// that runs: that is far more often computing than spinning.
bool WorkerLock::Hold::wait_unless_deadlocked(const Config& config) {
    constexpr int stalls_behind_sleep = 12;
    constexpr int stalls_behind_work = 720;
    auto last_at_work = Clock::now();
    for (ProgressWatch watch{takings_in(lock_->counts_)}; !try_take(); watch.nap()) {
        if (watch.advances_to(takings_in(lock_->counts_)) || !watch.is_quiet()) continue;
        const Blockage blockage = blockage_of(lock_->first_holder_.load(std::memory_order_relaxed));
        if (blockage == Blockage::none) last_at_work = Clock::now();
        const Clock::duration asleep = std::min(watch.quiet_time(), Clock::now() - last_at_work);
        if (blockage == Blockage::callers_mutex || asleep / stalls_behind_sleep > stall_time(config) ||
            watch.quiet_time() / stalls_behind_work > stall_time(config)) {
            return false;
        }
    }
    return true;
}

void WorkerLock::Hold::take_unless_deadlocked(const Config& config) {
    if (try_take() || (!has_overlapped_ && wait_unless_deadlocked(config))) return;
    note_taken(lock_->counts_.fetch_add(one_more_holder));
}

bool WorkerLock::Hold::has_overlapped() const {
    return has_overlapped_ || takings_in(lock_->counts_) != number_;
}

void WorkerLock::Hold::release() {
    if (takings_in(lock_->counts_.fetch_sub(1)) != number_) has_overlapped_ = true;
}

} // namespace yoke::detail
