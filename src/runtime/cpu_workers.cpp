#include "runtime/cpu_workers.hpp"

#include "runtime/dispatch.hpp"
#include "runtime/engine.hpp"
#include "runtime/execution.hpp"

#include <bit>

namespace yoke::detail {
namespace {

using std::chrono::microseconds;
using std::chrono::nanoseconds;

constexpr microseconds search_time{100};
/// Each look at a queue takes a cache line from whoever fills it. Looking seldom lets tasks arrive in batches.
constexpr nanoseconds between_looks{2000};
constexpr microseconds nap_time{250};
/// A program that submits a task more often than this is taken to need its core.
constexpr microseconds busy_interval{10};
constexpr unsigned tasks_between_checks = 64;
/// Tasks that are submitted and run faster than this cost less than passing them between cores one by one.
constexpr microseconds tiny_task{2};
constexpr microseconds gathering_time{100};
/// What a gateway waits for does not wake a worker, so one searches for longer.
constexpr microseconds search_time_with_loans{1000};
constexpr microseconds between_polls{10};

} // namespace

CpuWorkers::CpuWorkers(Engine& engine)
    : engine_{&engine}, workers_(engine.hardware.cpus), parking_{engine.hardware.cpus} {
    for (WorkerId id = 0; id < workers_.size(); ++id) {
        workers_[id].id = id;
        workers_[id].processor = engine.hardware.processors[id].get();
        workers_[id].defers = workers_[id].processor->shares_core_with_program();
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
    substitutes_.clear();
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
        if (worker.defers && program_is_busy(worker)) defer_to_program(worker);
        Task* task = search(thread, worker);
        if (!task) task = park(worker);
        if (!task) continue;
        parking_.stop_searching();
        const auto start = Clock::now();
        const std::uint64_t done = thread.graph.done();
        work(thread, worker, task, [&] { return worker.defers && program_is_busy(worker); });
        parking_.start_searching();
        if (const auto now = Clock::now(); now - start < tiny_task * (thread.graph.done() - done + 1))
            let_tasks_gather(now);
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

/// Spins, or polls the gateways if they have loans. Returns at once if that brings anything.
CpuWorkers::News CpuWorkers::pause_until(Thread& thread, Clock::time_point end) {
    for (auto now = Clock::now(); now < end; now = Clock::now()) {
        if (engine_->gateways.has_loans() && is_poller(thread, now) && engine_->gateways.poll(thread)) {
            Task* task = drain_keeping_one(thread, *thread.seat);
            if (!task) engine_->quiescence.check();
            return {true, task};
        }
        relax();
    }
    return {};
}

void CpuWorkers::poll_between_tasks(Thread& thread) {
    const auto now = Clock::now();
    if (now < thread.next_poll) return;
    thread.next_poll = now + between_polls;
    if (engine_->gateways.poll(thread)) drain_now(thread);
}

Task* CpuWorkers::search(Thread& thread, Worker& worker) {
    engine_->quiescence.check();
    News news;
    for (auto start = Clock::now(); news.task || !parking_.is_stopping();) {
        while (!news.any && Clock::now() < gather_until_.load(std::memory_order_relaxed)) {
            news = pause_until(thread, Clock::now() + between_looks / 8);
        }
        if (Task* task = news.task ? news.task : find(worker)) return task;
        const auto now = Clock::now();
        if (news.any) start = now;
        if (now - start > (engine_->gateways.has_loans() ? search_time_with_loans : search_time + gathering_time))
            break;
        news = pause_until(thread, now + between_looks * std::max(1, parking_.searching()));
        if (!news.any && now - start > search_time / 4) std::this_thread::yield();
    }
    return nullptr;
}

/// Sleeps until woken, unless a last look finds a task. Either way the worker is searching again on return.
Task* CpuWorkers::park(Worker& worker) {
    if (Task* task = parking_.park(worker.id, [&] { return find(worker); })) return task;
    leave_seat(worker);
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
        const bool asks = std::has_single_bit(count) || count % tasks_between_checks == 0;
        if ((asks && enough()) || engine_->teams.are_recruiting()) return drain_now(thread);
        task = drain_keeping_one(thread, worker.id);
        if (engine_->gateways.has_loans()) poll_between_tasks(thread);
        if (!task) task = find(worker);
    }
    if (task) hand_to(worker.id, *task);
}

/// A worker on the heels of a fast submitter takes each cache line from it just before it is needed again. So after
/// running out of tiny tasks, all stay away for a moment. Relaxed throughout: only speed depends on it.
void CpuWorkers::let_tasks_gather(Clock::time_point now) {
    Clock::time_point last = gather_decided_at_.load(std::memory_order_relaxed);
    if (now - last < gathering_time || !gather_decided_at_.compare_exchange_strong(last, now)) return;
    const std::uint64_t created = engine_->threads.created();
    const std::uint64_t since = created - created_at_decision_.exchange(created, std::memory_order_relaxed);
    if (now - last < tiny_task * since) gather_until_.store(now + gathering_time, std::memory_order_relaxed);
}

bool CpuWorkers::program_is_busy(Worker& worker) const {
    constexpr microseconds shortest_sample{20};
    const auto now = Clock::now();
    if (now - worker.sampled_at >= shortest_sample) {
        const std::uint64_t count = engine_->threads.created_by_program();
        worker.saw_busy_program =
            count - worker.sampled_count > static_cast<std::uint64_t>((now - worker.sampled_at) / busy_interval);
        worker.sampled_at = now;
        worker.sampled_count = count;
    }
    return worker.saw_busy_program;
}

/// Two threads on one core would take turns of milliseconds, and the program would lose half its speed.
void CpuWorkers::defer_to_program(Worker& worker) {
    worker.seat.unlock();
    parking_.stop_searching();
    worker.napping = true;
    while (!parking_.nap(worker.id, nap_time) && program_is_busy(worker) && !parking_.is_stopping()) {
    }
    worker.napping = false;
    worker.saw_busy_program = false;
    parking_.start_searching();
    --active_;
    take_seat(worker);
}

void CpuWorkers::program_sleeps() {
    gather_until_.store({}, std::memory_order_relaxed);
    if (!workers_.empty() && workers_.back().napping) parking_.end_nap(workers_.back().id);
}

bool CpuWorkers::help(Thread& thread, const std::function<bool()>& enough) {
    if (VirtualTime* virtual_time = engine_->hardware.virtual_time) return virtual_time->run_until(enough);
    if (workers_.empty() || !engine_->config.program_helps) return false;
    gather_until_.store({}, std::memory_order_relaxed);
    return help_as(thread, workers_[thread.seat.value_or(workers_.size() - 1)], enough);
}

void CpuWorkers::stand_down(WorkerId seat, const std::function<void()>& wait) {
    Worker& worker = workers_[seat];
    const auto relieved = std::make_shared<std::atomic<bool>>(false);
    const auto substitute = [this, &worker, relieved] {
        Thread& thread = engine_->threads.current();
        while (!*relieved) {
            if (!help_as(thread, worker, [&] { return *relieved || worker.returning > 0; }))
                std::this_thread::sleep_for(nap_time);
        }
    };
    leave_seat(worker);
    {
        const std::scoped_lock lock{substitutes_mutex_};
        substitutes_.remove_if(
            [](const auto& other) { return other.wait_for(nanoseconds{0}) == std::future_status::ready; });
        substitutes_.push_back(std::async(std::launch::async, substitute));
    }
    wait();
    ++active_;
    ++worker.returning;
    *relieved = true;
    worker.seat.lock();
    --worker.returning;
}

bool CpuWorkers::help_as(Thread& thread, Worker& worker, const std::function<bool()>& enough) {
    const bool is_guest = !thread.seat;
    if (is_guest) {
        if (!worker.seat.try_lock()) return false;
        ++active_;
        thread.seat = worker.id;
        worker.processor->host_guest(true);
    }

    const std::uint64_t done = thread.graph.done();
    // Each look slows the threads whose counts it reads, so the pauses grow.
    for (nanoseconds pause = between_looks / 8; !enough() && pause < search_time / 2; pause += pause / 2) {
        News news{true, find(worker)};
        if (!news.task) news = pause_until(thread, Clock::now() + pause);
        if (news.any) pause = between_looks / 8;
        if (!news.task) continue;
        working_guests_ += is_guest ? 1 : 0;
        work(thread, worker, news.task, enough);
        working_guests_ -= is_guest ? 1 : 0;
    }

    if (is_guest) {
        worker.processor->host_guest(false);
        thread.seat.reset();
        leave_seat(worker);
        if (engine_->gateways.has_loans()) wake_one();
    }
    engine_->quiescence.check();
    return thread.graph.done() != done;
}

} // namespace yoke::detail
