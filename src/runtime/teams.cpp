#include "runtime/teams.hpp"

#include "runtime/engine.hpp"
#include "runtime/execution.hpp"

#include <yoke/team.hpp>

#include <condition_variable>

namespace yoke {
namespace detail {

/// The workers of one task. The one that took it runs the body, as rank 0; the others wait for what it hands out.
class TeamState {
public:
    using Member = std::function<void(std::size_t)>;

    TeamState(Task& task, std::size_t size) : task_{&task}, size_{size}, vacancies_{size - 1} {}

    [[nodiscard]] const Task& task() const { return *task_; }
    [[nodiscard]] std::size_t size() const { return size_; }

    /// Returns the caller's rank, which is 1 for the last to come.
    std::size_t enlist() {
        const std::scoped_lock lock{mutex_};
        changed_.notify_all();
        return vacancies_--;
    }

    void lead(Thread& thread) {
        std::unique_lock lock{mutex_};
        changed_.wait(lock, [this] { return vacancies_ == 0; });
        lock.unlock();
        run_body(thread, *task_, thread.seat, this);
        lock.lock();
        dismissed_ = true;
        changed_.notify_all();
    }

    void follow(Thread& thread, std::size_t rank) {
        const InsideTask inside{thread, thread.seat};
        std::unique_lock lock{mutex_};
        for (std::uint64_t served = 0;; ++served) {
            changed_.wait(lock, [&] { return dismissed_ || rounds_ > served; });
            if (dismissed_) return;
            play(lock, rank);
        }
    }

    void run(const Member& member) {
        std::unique_lock lock{mutex_};
        if (member_) throw UsageError{"Team::run was called from inside Team::run"};
        member_ = &member;
        playing_ = size_;
        at_barrier_ = 0;
        ++rounds_;
        changed_.notify_all();
        play(lock, 0);
        changed_.wait(lock, [this] { return playing_ == 0; });
        member_ = nullptr;
        if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    }

    void barrier() {
        std::unique_lock lock{mutex_};
        if (!member_) throw UsageError{"Team::barrier was called outside Team::run"};
        const std::uint64_t passed = barriers_passed_;
        if (playing_ == size_ && ++at_barrier_ == size_) {
            at_barrier_ = 0;
            ++barriers_passed_;
            changed_.notify_all();
        }
        changed_.wait(lock, [&] { return barriers_passed_ != passed || playing_ < size_; });
        if (barriers_passed_ == passed) throw Cancelled{"a member of the team left before the barrier"};
    }

private:
    void play(std::unique_lock<std::mutex>& lock, std::size_t rank) {
        std::exception_ptr error;
        lock.unlock();
        try {
            (*member_)(rank);
        } catch (...) {
            error = std::current_exception();
        }
        lock.lock();
        if (!error_) error_ = error;
        --playing_;
        changed_.notify_all();
    }

    Task* task_;
    std::size_t size_;
    std::size_t vacancies_;

    std::mutex mutex_;
    std::condition_variable changed_;
    const Member* member_ = nullptr;
    std::uint64_t rounds_ = 0;
    std::uint64_t barriers_passed_ = 0;
    std::size_t playing_ = 0;
    std::size_t at_barrier_ = 0;
    bool dismissed_ = false;
    std::exception_ptr error_;
};

bool Teams::lead(Thread& thread, Task& task) {
    const auto team =
        std::make_shared<TeamState>(task, std::min<std::size_t>(task.rare->cores, thread.engine.hardware.cpus));
    if (team->size() > 1) {
        {
            const std::scoped_lock lock{mutex_};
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
    std::unique_lock lock{mutex_};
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
