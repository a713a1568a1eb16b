#include "runtime/cpus/teams.hpp"

#include "runtime/engine.hpp"
#include "runtime/tasks/execution.hpp"
#include "support/signal.hpp"

#include <yoke/team.hpp>

#include <condition_variable>

namespace yoke {
namespace detail {
namespace {

using namespace std::chrono_literals;

/// Where members wait for each other. That is mostly over sooner than a thread could sleep and wake.
/// What they wait for must be read and written with sequential consistency, as `sleepers_` is.
class WaitingRoom {
public:
    void wait(const auto& is_over) {
        if (is_over()) return;
        // A member that yields comes late to the next barrier, so yielding early would make the others do so for good.
        if (!std::exchange(shares_core, false) && (poll(is_over, 25us, relax) || poll(is_over, 200us, give_way)))
            return;
        std::unique_lock lock{mutex_};
        ++sleepers_;
        changed_.wait(lock, is_over);
        --sleepers_;
    }

    void notify() {
        if (sleepers_ == 0) return;
        const std::scoped_lock lock{mutex_};
        changed_.notify_all();
    }

private:
    /// The system is slow to part two threads that spin on one core, but wakes a sleeping one on a free core.
    static inline thread_local bool shares_core = false;

    static void give_way() {
        const auto start = Clock::now();
        std::this_thread::yield();
        if (Clock::now() - start > 10us) shares_core = true;
    }

    static bool poll(const auto& is_over, Clock::duration patience, void (*pause)()) {
        for (const auto end = Clock::now() + patience; !is_over(); pause()) {
            if (Clock::now() > end) return false;
        }
        return true;
    }

    std::atomic<std::size_t> sleepers_{0};
    std::mutex mutex_;
    std::condition_variable changed_;
};

} // namespace

/// The workers of one task. The one that took it runs the body, as rank 0; the others wait for what it hands out.
class TeamState {
public:
    using Member = std::function<void(std::size_t)>;

    TeamState(Task& task, std::size_t size) : task_{&task}, size_{size}, vacancies_{size - 1} {}

    [[nodiscard]] const Task& task() const { return *task_; }
    [[nodiscard]] std::size_t size() const { return size_; }

    /// Returns the caller's rank, which is 1 for the last to come.
    std::size_t enlist() {
        const std::size_t rank = vacancies_--;
        if (rank == 1) room_.notify();
        return rank;
    }

    void lead(Thread& thread) {
        room_.wait([this] { return vacancies_ == 0; });
        run_body(thread, *task_, thread.seat, this);
        start_round(); // with no member, which dismisses the others
    }

    void follow(Thread& thread, std::size_t rank) {
        const InsideTask inside{thread, thread.seat};
        for (std::uint64_t served = 0;; ++served) {
            room_.wait([&] { return rounds_ > served; });
            if (!member_) return;
            play(rank);
        }
    }

    void run(const Member& member) {
        if (member_) throw UsageError{"Team::run was called from inside Team::run"};
        member_ = &member;
        playing_ = size_;
        start_round();
        play(0);
        room_.wait([this] { return playing_ == 0; });
        member_ = nullptr;
        if (at_barrier_ != 0) at_barrier_ = 0;
        if (!has_failed_) return;
        has_failed_ = false;
        std::rethrow_exception(std::exchange(error_, nullptr));
    }

    void barrier() {
        if (!member_) throw UsageError{"Team::barrier was called outside Team::run"};
        const std::uint64_t passed = barriers_passed_;
        if (playing_ == size_ && ++at_barrier_ == size_) {
            at_barrier_ = 0;
            ++barriers_passed_;
            return room_.notify();
        }
        room_.wait([&] { return barriers_passed_ != passed || playing_ < size_; });
        if (barriers_passed_ == passed) throw Cancelled{"a member of the team left before the barrier"};
    }

private:
    void start_round() {
        ++rounds_;
        room_.notify();
    }

    void play(std::size_t rank) {
        try {
            (*member_)(rank);
        } catch (...) {
            if (!has_failed_.exchange(true)) error_ = std::current_exception();
        }
        --playing_;
        room_.notify();
    }

    Task* task_;
    std::size_t size_;
    WaitingRoom room_;
    std::atomic<bool> has_failed_{false};
    std::exception_ptr error_; ///< The round's first.

    // What many threads watch is kept apart from what many change.
    alignas(cache_line) std::atomic<std::uint64_t> rounds_{0};
    const Member* member_ = nullptr; ///< The leader changes it only between rounds.
    std::atomic<std::uint64_t> barriers_passed_{0};
    alignas(cache_line) std::atomic<std::size_t> playing_{0};
    alignas(cache_line) std::atomic<std::size_t> at_barrier_{0};
    std::atomic<std::size_t> vacancies_;
};

bool Teams::lead(Thread& thread, Task& task) {
    const auto team =
        std::make_shared<TeamState>(task, std::min<std::size_t>(task.rare->cores, thread.engine.hardware.cpus));
    if (team->size() > 1) {
        {
            const std::scoped_lock lock{lock_};
            if (forming_) return false;
            forming_ = team;
            recruiting_ = true;
        }
        thread.engine.wake_all();
    }
    thread.in_team = true;
    team->lead(thread);
    thread.in_team = false;
    return true;
}

void Teams::join(Thread& thread) {
    std::unique_lock lock{lock_};
    const std::shared_ptr<TeamState> team = forming_;
    if (!team) return;
    const TracedMember traced{thread, team->task()};
    const std::size_t rank = team->enlist();
    if (rank == 1) {
        forming_.reset();
        recruiting_ = false;
    }
    lock.unlock();

    thread.in_team = true;
    team->follow(thread, rank);
    thread.in_team = false;
}

} // namespace detail

std::size_t Team::size() const {
    return state_->size();
}

void Team::run(const std::function<void(std::size_t rank)>& member) const {
    state_->run(member);
}

void Team::barrier() const {
    state_->barrier();
}

} // namespace yoke
