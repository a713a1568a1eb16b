#include "runtime/waits/waiting.hpp"

#include "runtime/engine.hpp"
#include "runtime/tasks/dispatch.hpp"
#include "runtime/tasks/tags.hpp"
#include "runtime/waits/stall_watch.hpp"

#include <fmt/format.h>

namespace yoke::detail {
namespace {

using namespace std::chrono_literals;

/// `is_over` is asked last, as the wait may have ended while the workers went idle.
void throw_if_hopeless(StallWatch& watch, const Task* awaited, const auto& is_over) {
    if (const std::string deadlock = watch.find_deadlock(awaited); !deadlock.empty() && !is_over())
        throw DeadlockError{deadlock};
}

/// Keeps idle workers keen during a wait.
class Hurry {
public:
    explicit Hurry(Engine& engine, bool at_once = true) : pacing_{&engine.cpus.pacing()} {
        if (at_once) pacing_->set_hurried(true);
    }
    Hurry(const Hurry&) = delete;
    Hurry& operator=(const Hurry&) = delete;
    ~Hurry() { pacing_->set_hurried(false); }

private:
    Pacing* pacing_;
};

void refuse_inside_task(const Thread& thread, std::string_view what) {
    if (thread.depth > 0) throw DeadlockError{fmt::format("{} cannot block inside a task or callback", what)};
}

/// In a simulation nothing happens unless a waiting thread makes it.
void simulate_until(Thread& thread, const std::function<bool()>& is_over) {
    if (VirtualTime* virtual_time = thread.engine.hardware.virtual_time) virtual_time->run_until(is_over);
}

/// Waits for all tasks, calling `on_delay` from time to time.
void wait_for_quiescence(Thread& thread, StallWatch& watch, const auto& on_delay) {
    Engine& engine = thread.engine;
    const auto is_over = [&] { return engine.threads.pending() == 0; };
    const std::size_t pending = engine.threads.pending();
    if (pending == 0) return;
    const TracedWait traced{thread, TracedWait::For::tasks};
    // A single task is soonest done by this thread.
    const Hurry hurry{engine, pending > 1};
    engine.cpus.help(thread, is_over);
    if (is_over()) return;
    engine.cpus.pacing().set_hurried(true);
    engine.cpus.program_sleeps(thread);
    while (!engine.quiescence.wait_for(watch.interval())) {
        on_delay();
        watch.look();
        simulate_until(thread, is_over);
    }
}

void lift_obstacles(Thread& thread) {
    for (const auto& [task, type] : thread.engine.obstacles.remove_for_shutdown()) {
        switch (type) {
        case Obstacles::Type::guard: thread.graph.release(*task); break;
        case Obstacles::Type::bundle: thread.graph.unblock(*task); break;
        case Obstacles::Type::tag: break_gate(thread, *task); break;
        case Obstacles::Type::signalled_tag: break;
        }
    }
    drain(thread);
}

/// How long a full window waits without progress. After so many yields, what runs is more likely to be slow than to
/// be waiting for the submitter, and memory must not grow for as long as it takes.
Clock::duration window_patience(const Engine& engine, unsigned yields) {
    constexpr unsigned prompt_yields = 16;
    constexpr unsigned most_doublings = 12;
    return patience_of(engine) / 5 * (1 << std::min(std::max(yields, prompt_yields) - prompt_yields, most_doublings));
}

/// Helps or sleeps until the window is half empty. Returns early, with more room, if waiting is getting nowhere.
void wait_for_window(Thread& thread) {
    // Each level of helping takes stack.
    constexpr unsigned max_depth = 4;
    Engine& engine = thread.engine;
    const std::size_t window = engine.window;
    const auto has_room = [&] {
        return engine.threads.pending() + (window + 1) / 2 <= std::max(window, thread.allowance);
    };

    const TracedWait traced{thread, TracedWait::For::window};
    const Hurry hurry{engine};
    std::uint64_t done = engine.threads.done();
    auto last_progress = Clock::now();
    for (Clock::duration nap = 20us; !has_room();) {
        if (thread.depth < max_depth && engine.cpus.help(thread, has_room)) continue;
        engine.cpus.program_sleeps(thread);
        if (thread.seat) engine.cpus.set_throttled(true);
        std::this_thread::sleep_for(nap);
        const bool is_idle = engine.is_idle();
        const bool stuck = is_idle && !engine.gateways.has_loans();
        if (thread.seat) engine.cpus.set_throttled(false);

        if (const std::uint64_t now_done = engine.threads.done(); std::exchange(done, now_done) != now_done) {
            last_progress = Clock::now();
            thread.yields = 0;
        } else if (stuck || Clock::now() - last_progress > window_patience(engine, is_idle ? 0 : thread.yields)) {
            // Nothing runs, or what runs may be waiting for this thread: the window yields.
            const std::size_t pending = engine.threads.pending();
            thread.allowance = pending + (stuck ? pending : window);
            if (!is_idle) ++thread.yields;
            return;
        }
        nap = std::min<Clock::duration>(2 * nap, 2ms);
    }
}

} // namespace

void Quiescence::check() {
    std::atomic_thread_fence(std::memory_order_seq_cst); // orders this thread's counts before its look at the waiters
    if (waiters_.load(std::memory_order_relaxed) == 0 || threads_->pending() != 0) return;
    const std::scoped_lock lock{mutex_};
    reached_.notify_all();
}

bool Quiescence::wait_for(Clock::duration timeout) {
    std::unique_lock lock{mutex_};
    ++waiters_;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    const bool reached = reached_.wait_for(lock, timeout, [this] { return threads_->pending() == 0; });
    --waiters_;
    return reached;
}

void wait_for(Thread& thread, Milestone& milestone, const Task& task, std::string_view what) {
    if (milestone.is_reached()) return;
    refuse_inside_task(thread, what);
    const TracedWait traced{thread, TracedWait::For::tasks};
    const auto is_over = [&] { return milestone.is_reached(); };
    simulate_until(thread, is_over);
    const Hurry hurry{thread.engine};
    // A short task ends sooner than this thread could sleep and wake.
    for (const auto give_up = Clock::now() + 50us; Clock::now() < give_up; std::this_thread::yield()) {
        if (milestone.is_reached()) return;
    }
    thread.engine.cpus.program_sleeps(thread);
    for (StallWatch watch{thread.engine, what}; !milestone.wait_for(watch.interval());) {
        throw_if_hopeless(watch, &task, is_over);
        watch.look();
        simulate_until(thread, is_over);
    }
}

void wait_inside_task(Thread& thread, Milestone& milestone, std::string_view what,
                      const std::function<bool()>& is_hopeless) {
    if (milestone.is_reached()) return;
    const auto wait = [&] {
        for (StallWatch watch{thread.engine, what}; !milestone.wait_for(watch.interval());) {
            if (const bool is_stalled = watch.look(); is_hopeless && (is_stalled || is_hopeless())) return;
        }
    };
    // Tasks that wait for their own children need a thread for each level, however many there are.
    std::function<bool()> is_over;
    if (is_hopeless) is_over = [&] { return milestone.is_reached(); };
    thread.engine.cpus.stand_down(*thread.seat, wait, is_over);
}

void wait_for_all(Thread& thread) {
    constexpr std::string_view what = "Runtime::wait";
    refuse_inside_task(thread, what);
    StallWatch watch{thread.engine, what};
    wait_for_quiescence(thread, watch, [&] {
        throw_if_hopeless(watch, nullptr, [&] { return thread.engine.threads.pending() == 0; });
    });
}

void wait_for_shutdown(Thread& thread) {
    Engine& engine = thread.engine;
    StallWatch watch{engine, "the runtime's destructor"};
    const auto unpause = [&] {
        engine.obstacles.end_pauses(true);
        engine.wake_all();
    };
    if (engine.obstacles.is_paused()) unpause();
    wait_for_quiescence(thread, watch, [&] {
        if (engine.obstacles.is_paused()) return unpause();
        if (engine.is_idle()) lift_obstacles(thread);
        if (const auto circle = engine.is_idle() ? engine.obstacles.find_circle(nullptr) : std::nullopt) {
            fmt::print(stderr, "yoke: the runtime's destructor would never return: {}\n", *circle);
            std::terminate();
        }
    });
    // With no task left, this only settles the futures and tags that outlive the runtime.
    lift_obstacles(thread);
}

void check_window(Thread& thread) {
    constexpr std::size_t usual_step = 256;
    Engine& engine = thread.engine;
    const std::size_t window = engine.window;
    std::size_t pending = engine.threads.pending();
    engine.cpus.pacing().note_progress(thread);
    if (pending < window) thread.allowance = thread.yields = 0;
    const bool may_wait = thread.depth == 0 || thread.may_help();
    if (pending >= std::max(window, thread.allowance) && may_wait) {
        wait_for_window(thread);
        pending = engine.threads.pending();
    }
    const std::size_t room = std::max({window, thread.allowance, pending}) - pending;
    // Each check reads every thread's counts, so when all the workers submit, each first uses its share of the room.
    const std::size_t step =
        std::max(usual_step, thread.seat ? std::min(room / engine.hardware.cpus, 4 * usual_step) : 0);
    thread.next_window_check = thread.graph.created() + (may_wait ? std::min(room, step) : usual_step);
}

} // namespace yoke::detail
