#include "poller.hpp"

#include <algorithm>

namespace yoke::mpi::detail {
namespace {

using namespace std::chrono_literals;

/// While the workers poll between their tasks, waking more often would only interrupt them.
constexpr Clock::duration beside_workers = 2ms;

} // namespace

Clock::duration nap_after(Clock::duration quiet_time) {
    return std::clamp<Clock::duration>(quiet_time / 8, 50us, 20ms);
}

Poller::Poller(const Runtime& rt, Gateway& gateway, Buffers& buffers)
    : gateway_{&gateway}, buffers_{&buffers},
      cpus_{static_cast<std::size_t>(std::ranges::count(rt.workers(), false, &WorkerInfo::is_device))},
      has_devices_{cpus_ < rt.workers().size()} {}

Poller::~Poller() {
    {
        const std::scoped_lock lock{mutex_};
        is_stopping_ = true;
    }
    roused_.notify_one();
    thread_.join();
}

void Poller::rouse() {
    // A doze that this misses ends by itself.
    if (!is_dozing_.load(std::memory_order_relaxed) || !is_dozing_.exchange(false)) return;
    const std::scoped_lock lock{mutex_};
    roused_.notify_one();
}

void Poller::take_over() {
    {
        const std::scoped_lock lock{mutex_};
        is_alone_ = true;
    }
    roused_.notify_one();
}

void Poller::note_event() {
    events_.add(1);
    rouse();
}

/// Most transports move a large payload only while both ends poll. Counting that as an event now and then keeps an idle
/// worker at it, which still yields its core in between.
bool Poller::note_moving(bool is_moving) {
    is_moving_.store(is_moving, std::memory_order_relaxed);
    if (!is_moving || Clock::now() < next_reminder_) return false;
    next_reminder_ = Clock::now() + 500us;
    return true;
}

Clock::duration Poller::next_nap(Clock::duration quiet_time, bool others_poll) const {
    if (is_moving_ && !others_poll) return nap_after({});
    const bool is_needed = !others_poll && gateway_->has_loans() && (has_devices_ || has_idle_cpu());
    return is_needed ? nap_after(quiet_time) : std::max(nap_after(quiet_time), beside_workers);
}

void Poller::run() {
    std::uint64_t polls = 0;
    std::uint64_t events = 0;
    Clock::time_point last_event = Clock::now();

    std::unique_lock lock{mutex_};
    while (!is_stopping_) {
        const bool is_alone = std::exchange(is_alone_, false);
        lock.unlock();
        const Clock::time_point now = Clock::now();
        has_ticked_.store(true, std::memory_order_relaxed);
        const bool others_poll = !is_alone && polls_.get() != polls;
        for (int count = 0; !others_poll && count < most_at_once && gateway_->progress();) ++count;
        polls = polls_.get();
        if (const std::uint64_t count = events_.get(); std::exchange(events, count) != count) last_event = now;
        if (now - last_event > 1s) buffers_->trim();

        const Clock::duration nap = next_nap(now - last_event, others_poll);
        lock.lock();
        is_dozing_ = nap > beside_workers;
        if (!is_stopping_ && !is_alone_ && roused_.wait_for(lock, nap) == std::cv_status::no_timeout)
            last_event = Clock::now();
        is_dozing_ = false;
    }
}

} // namespace yoke::mpi::detail
