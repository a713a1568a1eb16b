#include "runtime/cpus/substitutes.hpp"

#include "runtime/engine.hpp"
#include "runtime/waits/patience.hpp"

#include <fmt/format.h>

namespace yoke::detail {
namespace {

/// No wake-up reaches a substitute or an empty seat, so both poll.
constexpr std::chrono::microseconds polling_interval{250};

} // namespace

Substitutes::Absence::Absence(Thread& thread)
    : thread_{&thread}, was_seated_{thread.seat.has_value()},
      hold_{thread.innermost ? thread.innermost->find_hold() : nullptr} {
    Engine& engine = thread.engine;
    if (hold_) hold_->release();
    if (was_seated_) {
        ++engine.substitutes.away_;
        thread.leave = std::make_shared<Leave>(*std::exchange(thread.seat, std::nullopt));
        engine.cpus.seat(thread.leave->worker).unlock();
    } else {
        // The old substitute may be asleep, which would make the runtime seem idle.
        const std::shared_ptr<Leave> old = std::exchange(thread.leave, std::make_shared<Leave>(thread.leave->worker));
        old->is_over = true;
        thread.leave->given_up_at = old->given_up_at;
        engine.cpus.seat(old->worker).remove_claim();
    }
    engine.cpus.remove_active();
}

Substitutes::Absence::~Absence() {
    Engine& engine = thread_->engine;
    engine.cpus.add_active();
    engine.cpus.seat(thread_->leave->worker).add_claim();
    if (was_seated_ && !thread_->is_in_plain_body()) {
        engine.substitutes.reclaim_seat(*thread_);
    } else if (engine.substitutes.lock_unless_blocked(*thread_)) {
        engine.substitutes.sit_down(*thread_);
    }
    if (hold_) hold_->take_unless_deadlocked(engine.config);
}

void Substitutes::call_in_for(const Thread& absent) {
    engine_->cpus.add_active(); // for the new thread, or the runtime would seem idle until it starts
    try {
        const std::scoped_lock lock{mutex_};
        threads_.push_back(std::async(std::launch::async, [this, kept = absent.leave] { serve(*kept); }));
    } catch (const std::system_error& error) {
        engine_->cpus.remove_active();
        fmt::print(stderr, "yoke: no thread can stand in for {}: {}\n", engine_->worker(absent.leave->worker).name,
                   error.what());
    }
}

bool Substitutes::are_fewer_than(std::size_t per_worker) {
    const std::scoped_lock lock{mutex_};
    threads_.remove_if(
        [](const auto& other) { return other.wait_for(Clock::duration{}) == std::future_status::ready; });
    return threads_.size() < per_worker * engine_->hardware.cpus;
}

void Substitutes::do_without(const std::function<bool()>& is_over) {
    // More than a seat takes to change hands.
    constexpr unsigned polls_at_a_standstill = 4;
    const auto is_at_standstill = [this] {
        return engine_->cpus.active() == empty_seats_ && engine_->devices_are_idle();
    };
    const auto deadline = Clock::now() + stall_time(engine_->config);
    engine_->cpus.add_active();
    ++empty_seats_;
    for (unsigned polls = 0; polls < polls_at_a_standstill; polls = is_at_standstill() ? polls + 1 : 0) {
        if (is_over() || engine_->teams.are_recruiting() || Clock::now() > deadline) break;
        std::this_thread::sleep_for(polling_interval);
    }
    --empty_seats_;
    engine_->cpus.remove_active();
}

void Substitutes::serve(const Leave& leave) {
    CpuWorkers& cpus = engine_->cpus;
    Seat& seat = cpus.seat(leave.worker);
    const auto is_relieved = [&] { return leave.is_over.load(); };
    Thread& thread = engine_->threads.current();
    thread.is_worker = true;
    while (!is_relieved()) {
        if (!seat.is_wanted() && seat.try_lock() && cpus.work_as_guest(thread, leave.worker, is_relieved)) continue;
        cpus.remove_active();
        std::this_thread::sleep_for(polling_interval);
        cpus.add_active();
    }
    cpus.remove_active();
    thread.is_worker = false; // a thread of the program may inherit the state
}

void Substitutes::reclaim_seat(Thread& thread) {
    engine_->cpus.seat(thread.leave->worker).lock();
    sit_down(thread);
}

void Substitutes::sit_down(Thread& thread) {
    thread.seat = thread.leave->worker;
    std::exchange(thread.leave, nullptr)->is_over = true;
    --away_;
    engine_->cpus.seat(*thread.seat).remove_claim();
}

/// A task that spins until the caller goes on looks like a slow one, so it gives up on both.
bool Substitutes::lock_unless_blocked(Thread& thread) {
    Leave& leave = *thread.leave;
    Seat& seat = engine_->cpus.seat(leave.worker);
    const Tally& tasks_run = engine_->tasks_run[leave.worker];
    for (ProgressWatch watch{tasks_run.get()}; !seat.try_lock(); watch.nap()) {
        const std::uint64_t count = tasks_run.get();
        if (watch.advances_to(count) || !watch.is_quiet()) continue;
        if (leave.given_up_at == count || watch.quiet_time() > yielding_time(engine_->config) ||
            seat.blockage() == Blockage::callers_mutex) {
            leave.given_up_at = count;
            return false;
        }
    }
    return true;
}

} // namespace yoke::detail
