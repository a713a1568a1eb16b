#include "exchange.hpp"

#include "failure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::mpi::detail {
namespace {

using namespace std::chrono_literals;

/// A flood of messages must not keep a thread from all else.
constexpr int most_at_once = 256;

/// For a count that one thread at a time changes. Relaxed: it guards no data.
void increment(std::atomic<std::uint64_t>& count) {
    count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

/// Sleeping for a fraction of the time that nothing has happened delays what comes by no more than that fraction.
Clock::duration nap_after(Clock::duration quiet_time) {
    return std::clamp<Clock::duration>(quiet_time / 8, 50us, 20ms);
}

} // namespace

Exchange::Exchange(Runtime& rt, const Settings& settings)
    : Exchange{rt, settings, std::make_shared<Buffers>(rt.pinned_allocator<std::byte>().resource())} {}

Exchange::Exchange(Runtime& rt, const Settings& settings, const std::shared_ptr<Buffers>& buffers)
    : Gateway{rt, buffers}, rt_{&rt}, settings_{&settings},
      cpus_{static_cast<std::size_t>(std::ranges::count(rt.workers(), false, &WorkerInfo::is_device))},
      buffers_{buffers}, wire_{settings.communicator}, tickets_{settings.rank}, outbound_{*this, wire_, settings},
      inbound_{rt, *this, wire_, outbound_, *buffers, settings}, thread_{[this] { serve(); }} {
    open();
}

Exchange::~Exchange() {
    close();
    {
        const std::scoped_lock lock{mutex_};
        is_stopping_ = true;
    }
    roused_.notify_one();
    thread_.join();
}

std::weak_ptr<Parcel> Exchange::send(const yoke::Handle& data, const Channel& to, int priority, OnDone done,
                                     Sending sending) {
    static const Name name{"send"};
    rouse();
    const std::uint64_t number = tickets_.to_send(to);
    Loan::Terms terms{.priority = priority, .on_done = std::move(done.callback)};
    try {
        return outbound_.send(data, to, number, terms, sending);
    } catch (const UsageError&) {
        const yoke::Handle poisoned = rt_->token();
        fail_in_place_of(*rt_, name, std::current_exception(), {&poisoned, 1});
        return outbound_.send(poisoned, to, number, std::move(terms), sending);
    }
}

bool Exchange::join(const std::weak_ptr<Parcel>& parcel, const Channel& to, int priority) {
    const std::shared_ptr<Parcel> open = parcel.lock();
    return open && open->add(priority, [&] { return Target{to.peer, tickets_.to_send(to)}; });
}

void Exchange::receive(const yoke::Handle& data, const Channel& from, OnDone done) {
    static const Name name{"receive"};
    rouse();
    const Ticket ticket = tickets_.to_receive(from);
    Loan::Terms terms{.on_done = std::move(done.callback)};
    try {
        inbound_.receive(data, ticket, terms);
    } catch (const UsageError&) {
        fail_in_place_of(*rt_, name, std::current_exception());
        if (auto& callback = terms.on_done) {
            callback = [callback, error = std::current_exception()](const std::exception_ptr& /*none*/) {
                callback(error);
            };
        }
        inbound_.receive(create(shape_of(data)), ticket, std::move(terms));
    }
}

yoke::Handle Exchange::receive_copy(const Shape& shape, const Channel& from, std::uint64_t call) {
    rouse();
    return inbound_.receive_copy(shape, tickets_.to_receive(from), call, {});
}

Statistics Exchange::statistics() const {
    const Outbound::Counts& counts = outbound_.counts();
    return {.messages = counts.messages,
            .sent_bytes = counts.bytes,
            .relayed = counts.relayed,
            .direct = counts.direct + inbound_.received_on_device(),
            .copy_bytes = buffers_->used(),
            .peak_copy_bytes = buffers_->peak()};
}

bool Exchange::poll() noexcept {
    if (settings_->is_serialized && !has_loans() && !agreement_.is_open()) return false;
    increment(polls_);
    bool progress = outbound_.poll();
    progress = inbound_.take_expected() || progress;
    if (is_shut_down_) return progress;
    progress = receive_messages() || progress;
    progress = inbound_.admit() || progress;
    progress = wire_.poll() || progress;
    progress = advance_agreement() || progress;
    progress = is_moving_payloads() || progress;
    if (!progress) return false;
    increment(events_);
    rouse();
    return true;
}

/// Most transports move a large payload only while both ends poll. Counting that as an event now and then keeps an idle
/// worker at it, which still yields its core in between.
bool Exchange::is_moving_payloads() {
    is_moving_.store(wire_.is_moving(), std::memory_order_relaxed); // a hint
    if (!wire_.is_moving() || Clock::now() < next_reminder_) return false;
    next_reminder_ = Clock::now() + 500us;
    return true;
}

bool Exchange::receive_messages() {
    int count = 0;
    for (; count < most_at_once; ++count) {
        const std::optional<Message> message = wire_.receive();
        if (!message) break;
        switch (message->header.type) {
        case Header::Type::data:
        case Header::Type::offer:
        case Header::Type::failure: inbound_.on_message(*message); break;
        case Header::Type::taking: wire_.on_taking(message->header.tag); break;
        case Header::Type::relayed:
        case Header::Type::declined: outbound_.on_answer(*message); break;
        case Header::Type::name:
        case Header::Type::calls: journal_.on_message(*message); break;
        case Header::Type::break_off: stop_transfers(message->text()); break;
        }
        // An idle worker can start on this data now, and looking for more would take as long as the message did.
        if (message->header.type == Header::Type::data && busy_workers() < cpus_) return true;
    }
    return count > 0;
}

bool Exchange::advance_agreement() {
    const auto on_imbalance = [this](const std::string& text) {
        if (settings_->is_played) return;
        // Every rank finds this by itself.
        if (own_trouble_.order == Outcome::fine) own_trouble_ = {Outcome::unusable, settings_->rank, text};
        stop_transfers(text);
    };
    bool progress = agreement_.is_open() && agreement_.begin(wire_, on_imbalance);
    // Relaxed: a later poll sees what this one misses.
    const bool is_due = wants_journal_.load(std::memory_order_relaxed) && wants_journal_.exchange(false);
    journal_.ship(wire_, progress || is_due);

    if (const auto& difference = journal_.difference(); difference && own_trouble_.order >= Outcome::unusable) {
        break_off({static_cast<long>(difference->call), settings_->rank, difference->text});
        progress = true;
    }
    if (std::vector<Outcome> reasons; abandoned_.take(reasons)) {
        break_off(reasons.front());
        progress = true;
    }
    if (!agreement_.awaits_vote() || !journal_.is_settled() || !wire_.is_quiet() || !outbound_.is_quiet())
        return progress;
    agreement_.vote(wire_, own_trouble_);
    return true;
}

void Exchange::break_off(const Outcome& reason) {
    if (reason.order < own_trouble_.order) own_trouble_ = reason;
    if (is_broken_) return;
    for (int rank = 0; rank < wire_.size(); ++rank) {
        if (rank != wire_.rank()) wire_.post(rank, {.type = Header::Type::break_off}, body_of(reason.text));
    }
    stop_transfers(reason.text);
}

void Exchange::stop_transfers(const std::string& reason) {
    if (std::exchange(is_broken_, true)) return;
    outbound_.break_off();
    inbound_.break_off(std::make_exception_ptr(MismatchError{reason}));
}

Outcome Exchange::abandon(const std::exception_ptr& cause) {
    const int rank = settings_->rank;
    Outcome outcome{Outcome::unusable, rank, fmt::format("rank {} cannot go on: {}", rank, message_of(cause))};
    abandoned_.push(outcome);
    rouse();
    return outcome;
}

void Exchange::shut_down() {
    constexpr const char* reason = "MPI has been finalized";
    close();
    wire_.close(is_broken_);
    is_shut_down_ = true;
    stop_transfers(reason);
    unusable_ = std::make_exception_ptr(UsageError{reason});
    open();
}

std::string Exchange::describe() const {
    std::string text = inbound_.describe();
    if (!wire_.is_quiet()) text += fmt::format("  rank {} waits for others to receive or to wait\n", settings_->rank);
    return text;
}

void Exchange::settle() {
    if (!unusable_) agreement_.enter(tickets_.take_tally());
    hurry();
    rouse();
    progress();
    Outcome outcome;
    const std::exception_ptr own_error = wait_for_runtime(outcome);
    is_stuck_ = outcome.order == Outcome::unusable;
    if (unusable_) std::rethrow_exception(is_stuck_ ? own_error : unusable_);

    agreement_.report(std::move(outcome));
    const Outcome verdict = wait_for_verdict();
    if (verdict.order <= Outcome::unusable) {
        unusable_ = std::make_exception_ptr(MismatchError{verdict.text});
        std::rethrow_exception(is_stuck_ ? own_error : unusable_);
    }
    if (own_error) std::rethrow_exception(own_error);
    if (verdict.order != Outcome::fine) throw RemoteError{verdict.rank, verdict.text};
}

std::exception_ptr Exchange::wait_for_runtime(Outcome& outcome) {
    try {
        rt_->wait();
        return nullptr;
    } catch (...) {
        std::vector<FailureInfo> failures = rt_->last_failures();
        const int rank = settings_->rank;
        if (failures.empty() || failures.front().error != std::current_exception()) {
            // The wait itself was refused, so this rank's sends may never leave.
            outcome = abandon(std::current_exception());
            return std::current_exception();
        }
        const auto own =
            std::ranges::find(failures, rank, [&](const auto& one) { return as_remote(one, rank).rank(); });
        const FailureInfo& failure = own != failures.end() ? *own : failures.front();
        const RemoteError remote = as_remote(failure, rank);
        outcome = {remote.rank() == rank ? Outcome::failed : Outcome::failed_elsewhere, remote.rank(), remote.what()};
        return failure.error;
    }
}

Outcome Exchange::wait_for_verdict() {
    for (Clock::time_point last_event = Clock::now();;) {
        if (progress()) last_event = Clock::now();
        if (std::optional<Outcome> verdict = agreement_.take_verdict()) return std::move(*verdict);
        if (const Clock::duration quiet_time = Clock::now() - last_event; quiet_time > 1ms) {
            std::this_thread::sleep_for(nap_after(quiet_time));
        } else if (quiet_time > 20us) {
            std::this_thread::yield();
        }
    }
}

void Exchange::rouse() {
    // Relaxed: a doze that this misses ends by itself.
    if (!is_dozing_.load(std::memory_order_relaxed) || !is_dozing_.exchange(false)) return;
    const std::scoped_lock lock{mutex_};
    roused_.notify_one();
}

void Exchange::serve() {
    // While the workers poll between their tasks, waking more often would only interrupt them.
    constexpr Clock::duration beside_workers = 2ms;
    constexpr Clock::duration between_journals = 50ms;
    std::uint64_t polls = 0;
    std::uint64_t events = 0;
    Clock::time_point last_event = Clock::now();
    Clock::time_point last_journal = last_event;

    std::unique_lock lock{mutex_};
    while (!is_stopping_) {
        lock.unlock();
        const Clock::time_point now = Clock::now();
        if (now - last_journal >= between_journals) {
            last_journal = now;
            wants_journal_ = true;
        }
        const bool others_poll = polls_ != polls;
        for (int count = 0; !others_poll && count < most_at_once && progress();) ++count;
        polls = polls_;
        if (const std::uint64_t count = events_; std::exchange(events, count) != count) last_event = now;

        if (now - last_event > 1s) buffers_->trim();

        Clock::duration nap = nap_after(now - last_event);
        if (others_poll || !has_loans() || (cpus_ == rt_->workers().size() && busy_workers() >= cpus_))
            nap = std::max(nap, beside_workers);
        if (is_moving_ && !others_poll) nap = nap_after({});
        lock.lock();
        is_dozing_ = nap > beside_workers;
        if (!is_stopping_ && roused_.wait_for(lock, nap) == std::cv_status::no_timeout) last_event = Clock::now();
        is_dozing_ = false;
    }
}

} // namespace yoke::mpi::detail
