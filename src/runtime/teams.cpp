#include "runtime/teams.hpp"

#include "runtime/execution.hpp"

#include <yoke/team.hpp>

#include <condition_variable>

namespace yoke {
namespace detail {

/// The workers of one task. The last to arrive runs the body, as rank 0; the others wait for what it hands out.
class TeamState {
public:
    using Member = std::function<void(std::size_t)>;

    TeamState(Task& task, std::size_t size) : task_{&task}, size_{size}, vacancies_{size} {}

    [[nodiscard]] std::size_t size() const { return size_; }
    /// Returns the caller's rank. Calls do not overlap.
    std::size_t enlist() { return --vacancies_; }

    void lead(Thread& thread) {
        run_body(thread, *task_, thread.seat, this);
        const std::scoped_lock lock{mutex_};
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

void Teams::recruit(Task& task, std::size_t size) {
    const std::scoped_lock lock{mutex_};
    forming_.push_back(std::make_shared<TeamState>(task, size));
    recruiting_ = true;
}

void Teams::join(Thread& thread) {
    std::unique_lock lock{mutex_};
    if (forming_.empty()) return;
    const std::shared_ptr<TeamState> team = forming_.front();
    const std::size_t rank = team->enlist();
    if (rank == 0) forming_.pop_front();
    recruiting_ = !forming_.empty();
    lock.unlock();

    thread.in_team = true;
    rank == 0 ? team->lead(thread) : team->follow(thread, rank);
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
