#include "runtime/cpus/cpu_workers.hpp"

#include "runtime/engine.hpp"
#include "runtime/tasks/dispatch.hpp"
#include "runtime/tasks/execution.hpp"
#include "runtime/waits/patience.hpp"

namespace yoke::detail {
namespace {

using std::chrono::microseconds;
using std::chrono::nanoseconds;

constexpr microseconds search_time{200};
/// After this long, a search gives way to other threads.
constexpr microseconds keen_time{25};
/// Each look at a queue takes a cache line from whoever fills it, so the searchers together look only this often.
constexpr nanoseconds between_looks{150};
constexpr microseconds shortest_nap{250};
/// A worker that lends its core still looks for a task now and then: there may be some that no other can run.
constexpr microseconds between_looks_of_lender{4000};
/// A thread that helps while it waits gives up after this long with no task.
constexpr microseconds helping_time{100};
constexpr unsigned tasks_between_checks = 64;
/// What a gateway waits for does not wake a worker, so one searches for longer.
constexpr microseconds search_time_with_loans{1000};
constexpr microseconds between_polls{10};

} // namespace

CpuWorkers::CpuWorkers(Engine& engine)
    : engine_{&engine}, workers_(engine.hardware.cpus), parking_{engine.hardware.cpus},
      pacing_{engine.threads, workers_.size(),
              !workers_.empty() && engine.hardware.processors[workers_.size() - 1]->shares_core_with_program()} {
    for (WorkerId id = 0; id < workers_.size(); ++id) {
        workers_[id].id = id;
        workers_[id].processor = engine.hardware.processors[id].get();
    }
}

void CpuWorkers::start() {
    for (Worker& worker : workers_) {
        parking_.start_searching();
        worker.thread = std::thread{[this, &worker] { serve(worker); }};
    }
}

void CpuWorkers::stop() {
    parking_.stop();
    for (Worker& worker : workers_) {
        if (worker.thread.joinable()) worker.thread.join();
    }
}

void CpuWorkers::hand_to(WorkerId worker, Task& task) {
    workers_[worker].inbox.push(&task, task.priority);
    wake(worker);
}

void CpuWorkers::resume(Task& task) {
    if (!engine_->policy->traits().cpus_interchangeable || yoke::Task{&task}.is_restricted())
        return hand_to(task.seat, task);
    resumed_.push(&task, task.priority);
    wake_one();
}

bool CpuWorkers::are_idle() const {
    return parking_.searching() == 0 && active_ == 0;
}

std::size_t CpuWorkers::busy() const {
    const int at_work = static_cast<int>(workers_.size()) - parking_.searching() - parking_.parked() + working_guests_;
    return static_cast<std::size_t>(std::max(at_work, 0));
}

/// The caller is searching. It stops while it waits for a guest to leave, or nobody else would be woken.
void CpuWorkers::take_seat(Worker& worker) {
    ++active_;
    if (worker.seat.try_lock()) return;
    --active_;
    parking_.stop_searching();
    worker.seat.lock();
    ++active_;
    parking_.start_searching();
}

void CpuWorkers::leave_seat(Worker& worker) {
    worker.seat.unlock();
    --active_;
}

void CpuWorkers::serve(Worker& worker) {
    Thread& thread = engine_->threads.current();
    thread.is_worker = true;
    thread.seat = worker.id;
    worker.processor->attach_thread();
    take_seat(worker);
    while (!parking_.is_stopping()) {
        if (must_give_way(worker)) give_way(worker);
        Task* task = search(thread, worker);
        if (!task) task = park(worker);
        if (!task) continue;
        parking_.stop_searching();
        work(thread, worker, task, [&](unsigned count) {
            return must_give_way(worker) ||
                   (count >= tasks_between_checks / 2 && pacing_.should_stay_away(Clock::now()));
        });
        parking_.start_searching();
    }
    leave_seat(worker);
    thread.seat.reset();
}

Task* CpuWorkers::find(Worker& worker) {
    if (engine_->teams.are_recruiting()) return &Teams::summons;
    if (engine_->obstacles.is_paused()) return nullptr;
    Task* task = worker.inbox.pop();
    if (!task) task = resumed_.pop();
    return task ? task : engine_->policy->pop(worker.id);
}

/// Of the idle threads, the one that polled last goes on. If they took turns, each would miss in its cache throughout.
/// Relaxed: only speed depends on it.
bool CpuWorkers::is_poller(const Thread& thread, Clock::time_point now) {
    const bool was_poller = poller_.load(std::memory_order_relaxed) == &thread;
    if (now - poller_seen_at_.load(std::memory_order_relaxed) < (was_poller ? between_polls : 2 * between_polls))
        return was_poller;
    poller_.store(&thread, std::memory_order_relaxed);
    poller_seen_at_.store(now, std::memory_order_relaxed);
    return true;
}

/// Spins, or polls the gateways if they have loans, at least once. Returns at once if that brings anything.
CpuWorkers::News CpuWorkers::pause_until(Thread& thread, Clock::time_point end) {
    while (true) {
        const auto now = Clock::now();
        if (engine_->gateways.has_loans() && is_poller(thread, now) && engine_->gateways.poll(thread)) {
            Task* task = drain_keeping_one(thread, *thread.seat);
            if (!task) engine_->quiescence.check();
            return {true, task};
        }
        if (now >= end) return {};
        relax();
    }
}

void CpuWorkers::poll_between_tasks(Thread& thread) {
    const auto now = Clock::now();
    if (now < thread.next_poll) return;
    thread.next_poll = now + between_polls;
    if (engine_->gateways.poll(thread)) drain_now(thread);
}

/// Leaves the queues alone for as long as the pacing says, unless a gateway brings something.
CpuWorkers::News CpuWorkers::stay_away(Thread& thread, Clock::time_point since) {
    for (auto now = since;;) {
        const News news = pause_until(thread, now + between_looks);
        if (now - since > keen_time) std::this_thread::yield();
        now = Clock::now();
        if (news.any || !pacing_.should_stay_away(now, since)) return news;
    }
}

/// Returns null when it is time to park or to give way.
Task* CpuWorkers::search(Thread& thread, Worker& worker) {
    engine_->quiescence.check();
    News news;
    for (auto now = Clock::now(), start = now; news.task || !parking_.is_stopping(); now = Clock::now()) {
        const bool is_last_look = must_give_way(worker);
        if (!news.any && !is_last_look && pacing_.should_stay_away(now)) {
            news = stay_away(thread, now);
            start = now = Clock::now();
        }
        if (Task* task = news.task ? news.task : find(worker)) return task;
        if (news.any) start = now;
        // That thread may be waiting for what this one has just done.
        if (start == now && pacing_.has_spinner_on_this_core()) std::this_thread::yield();
        if (is_last_look || now - start > (engine_->gateways.has_loans() ? search_time_with_loans : search_time)) break;
        news = pause_until(thread, now + between_looks * std::max(1, parking_.searching()));
        if (!news.any && now - start > keen_time) std::this_thread::yield();
    }
    return nullptr;
}

/// Sleeps until woken, unless a last look finds a task. Either way the worker is searching again on return.
Task* CpuWorkers::park(Worker& worker) {
    if (Task* task = parking_.park(worker.id, [&] { return find(worker); })) return task;
    leave_seat(worker);
    if (parking_.searching() <= 0) engine_->gateways.leave_unattended();
    pacing_.wake_borrower(worker.id);
    parking_.sleep(worker.id);
    take_seat(worker);
    return nullptr;
}

/// Runs `task` and those that follow, until there is none or `enough` says so.
void CpuWorkers::work(Thread& thread, Worker& worker, Task* task, const auto& enough) {
    for (unsigned count = 1; task; ++count) {
        if (task == &Teams::summons) {
            engine_->teams.join(thread);
        } else if (engine_->obstacles.is_paused()) {
            break;
        } else {
            execute(thread, *task);
        }
        // Asking costs more than a small task, so it is done ever less often.
        const bool asks = (count & (count - 1)) == 0 || count % tasks_between_checks == 0;
        if ((asks && enough(count)) || worker.seat.is_wanted() || engine_->teams.are_recruiting())
            return drain_now(thread);
        task = drain_keeping_one(thread, worker.id);
        if (engine_->gateways.has_loans()) poll_between_tasks(thread);
        if (!task) task = find(worker);
    }
    if (task) hand_to(worker.id, *task);
}

bool CpuWorkers::must_give_way(const Worker& worker) {
    return pacing_.must_lend(worker.id) || worker.seat.is_wanted();
}

void CpuWorkers::give_way(Worker& worker) {
    worker.seat.unlock();
    parking_.stop_searching();
    const auto start = Clock::now();
    const auto since = worker.giving_way_since.value_or(start);
    for (auto now = start; now - start < between_looks_of_lender; now = Clock::now()) {
        if (!must_give_way(worker) || parking_.is_stopping()) break;
        pacing_.wake_borrower(worker.id);
        parking_.nap(worker.id, nap_after(now - since, shortest_nap));
    }
    worker.giving_way_since = must_give_way(worker) ? std::optional{since} : std::nullopt;
    parking_.start_searching();
    --active_;
    take_seat(worker);
}

void CpuWorkers::program_sleeps(Thread& thread) {
    if (const std::optional<WorkerId> lender = pacing_.return_core(thread)) parking_.end_nap(*lender);
}

void CpuWorkers::trade_core(Thread& thread, WorkerId lender, std::uint64_t pending, Clock::duration time) {
    // This comes first, as the worker may take the core the moment that it is woken.
    pacing_.recall_core(lender, pending);
    program_sleeps(thread);
    pacing_.await_core(thread, lender, time);
}

void CpuWorkers::help(Thread& thread, const std::function<bool()>& enough) {
    if (workers_.empty() || !engine_->config.program_helps) return;
    const auto start = Clock::now();
    pacing_.borrow_core(thread, start);
    Worker& worker = workers_[thread.pace.lender.value_or(workers_.size() - 1)];
    while (!worker.seat.try_lock()) {
        if (enough() || Clock::now() - start > keen_time) return;
        std::this_thread::yield();
    }
    ++active_;
    work_as_guest(thread, worker.id, enough);
    --active_;
}

bool CpuWorkers::work_as_guest(Thread& thread, WorkerId id, const std::function<bool()>& enough) {
    Worker& worker = workers_[id];
    thread.seat = id;
    worker.processor->host_guest(true);

    const std::uint64_t done = thread.graph.done();
    const auto must_go = [&](unsigned /*count*/ = 0) { return enough() || worker.seat.is_wanted(); };
    // Each look slows the threads whose counts it reads, so the pauses grow.
    for (nanoseconds idle{0}; !must_go() && idle < helping_time;) {
        const nanoseconds pause = between_looks + idle / 8;
        News news{true, find(worker)};
        if (!news.task) news = pause_until(thread, Clock::now() + pause);
        idle = news.any ? nanoseconds{0} : idle + pause;
        if (!news.task) continue;
        ++working_guests_;
        work(thread, worker, news.task, must_go);
        --working_guests_;
    }

    worker.processor->host_guest(false);
    thread.seat.reset();
    worker.seat.unlock();
    if (engine_->gateways.has_loans()) wake_one();
    engine_->quiescence.check();
    return thread.graph.done() != done;
}

} // namespace yoke::detail
