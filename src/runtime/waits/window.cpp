#include "runtime/waits/window.hpp"

#include "runtime/engine.hpp"
#include "runtime/waits/patience.hpp"

namespace yoke::detail {
namespace {

constexpr std::size_t usual_step = 256;

/// What keeps a full window from emptying, as far as can be told.
enum class Holdup : std::uint8_t { slow_task, unknown, submitter };

/// `none` if any thread that has a task in hand is getting on, and otherwise the worst.
Blockage blockage_of_threads(Engine& engine) {
    Blockage worst = Blockage::none;
    const auto gets_on = [&](std::optional<Blockage> blockage) {
        worst = std::max(worst, blockage.value_or(worst));
        return blockage == Blockage::none;
    };
    for (const WorkerInfo& worker : engine.hardware.workers) {
        if (gets_on(worker.is_device() ? engine.devices[worker.id - engine.hardware.cpus]->blockage()
                                       : engine.cpus.seat(worker.id).blockage())) {
            return Blockage::none;
        }
    }
    return std::ranges::any_of(engine.threads.draining(), gets_on, blockage_of) ? Blockage::none : worst;
}

Holdup find_holdup(Engine& engine, const ProgressWatch& watch) {
    if (engine.is_at_standstill()) return Holdup::submitter;
    if (!watch.is_quiet()) return Holdup::slow_task;
    if (engine.gateways.has_loans() && engine.is_idle()) {
        return engine.gateways.is_busy_elsewhere() ? Holdup::slow_task : Holdup::unknown;
    }
    const Blockage blockage = blockage_of_threads(engine);
    if (blockage == Blockage::none) return Holdup::slow_task;
    return blockage == Blockage::callers_mutex ? Holdup::submitter : Holdup::unknown;
}

/// How long a full window waits without progress. After so many yields, what runs is more likely to be slow than to
/// be waiting for the submitter, and memory must not grow for as long as it takes.
Clock::duration patience_with(Holdup holdup, const Thread& thread) {
    constexpr unsigned prompt_yields = 16;
    constexpr unsigned most_doublings = 12;
    if (holdup == Holdup::submitter) return {};
    const unsigned yields = holdup == Holdup::slow_task ? thread.window.yields : 0;
    return yielding_time(thread.engine.config) *
           (1 << std::min(std::max(yields, prompt_yields) - prompt_yields, most_doublings));
}

/// The room lapses, or each holdup would add to the last. It lasts so long that waiting for it again costs little.
void yield_window(Thread& thread, std::size_t window, Holdup holdup) {
    constexpr int lasts_times_patience = 10;
    WindowState& own = thread.window;
    const std::size_t pending = thread.engine.threads.pending();
    own.allowance = pending + (holdup == Holdup::submitter ? pending : window);
    own.lapses_at = Clock::now() + lasts_times_patience * patience_with(holdup, thread);
    // Room that has lapsed and is given again adds nothing to the backlog.
    if (holdup != Holdup::slow_task || own.allowance <= own.counted_allowance + window / 2) return;
    own.counted_allowance = own.allowance;
    ++own.yields;
}

/// The window has room again once it is half empty.
std::size_t most_pending_with_room(const Thread& thread, std::size_t window) {
    return std::max(window, thread.window.allowance) - (window + 1) / 2;
}

/// Sleeps until the window has room, or yields.
void sleep_until_room(Thread& thread, std::size_t window, const std::function<bool()>& has_room) {
    Engine& engine = thread.engine;
    // Only a new low is progress, since tasks that submit others can keep ending for ever.
    std::size_t lowest = engine.threads.pending();
    ProgressWatch watch{lowest};
    const auto has_advanced = [&] {
        const std::size_t pending = engine.threads.pending();
        const bool others_took_the_room = pending >= lowest + std::max(window / 4, usual_step);
        if (pending < lowest || others_took_the_room) lowest = pending;
        return watch.advances_to(lowest) || has_room();
    };
    for (const std::optional<WorkerId> lender = thread.pace.lender; !has_room();) {
        if (engine.hardware.virtual_time && engine.hardware.virtual_time->run_until(has_room)) continue;
        if (lender) {
            engine.cpus.trade_core(thread, *lender, most_pending_with_room(thread, window), watch.next_nap());
        } else {
            watch.nap();
        }
        if (has_advanced()) continue;
        // The holdup is real only if nothing moved while it was being looked for.
        const Holdup holdup = find_holdup(engine, watch);
        if (!has_advanced() && watch.quiet_time() >= patience_with(holdup, thread))
            return yield_window(thread, window, holdup);
    }
}

void wait_for_room(Thread& thread, std::size_t window) {
    Engine& engine = thread.engine;
    if (Clock::now() >= thread.window.lapses_at) thread.window.allowance = 0;
    const auto has_room = [&] { return engine.threads.pending() <= most_pending_with_room(thread, window); };
    const TracedWait traced{thread, TracedWait::For::window};
    const Hurry hurry{engine.cpus.pacing()};
    if (thread.depth == 0) {
        const bool empties_soon = window <= usual_step && !engine.hardware.virtual_time;
        if (!empties_soon || !engine.cpus.pacing().spin_until(has_room)) sleep_until_room(thread, window, has_room);
        return;
    }
    const Substitutes::Absence absence{thread};
    if (engine.substitutes.are_fewer_than(Substitutes::few_per_worker)) engine.substitutes.call_in_for(thread);
    sleep_until_room(thread, window, has_room);
}

/// It takes a new thread to let a task wait. So a task waits only if its thread goes on adding to a full window, and
/// does not run as many tasks as it submits.
bool has_overrun(Thread& thread, std::size_t window) {
    const auto surplus = static_cast<std::int64_t>(thread.graph.created() - thread.graph.done());
    std::optional<std::int64_t>& least = thread.window.least_surplus;
    least = std::min(surplus, least.value_or(surplus));
    return std::cmp_greater_equal(surplus - *least, std::max(window / 2, usual_step));
}

bool must_wait(Thread& thread, std::size_t window) {
    if (thread.depth == 0) return true;
    // A simulation has one thread, so none can stand in for this one.
    return thread.is_in_plain_body() && !thread.engine.hardware.virtual_time && has_overrun(thread, window);
}

/// How many tasks the thread may create before the next check, which reads every thread's counts.
std::size_t next_step(const Thread& thread, std::size_t room) {
    if (thread.depth == 0) return std::min(room, usual_step);
    // When all the workers submit, each first uses its share of the room.
    return std::clamp(thread.seat ? room / thread.engine.hardware.cpus : 0, usual_step, 4 * usual_step);
}

} // namespace

void check_window(Thread& thread) {
    Engine& engine = thread.engine;
    WindowState& own = thread.window;
    const std::size_t window = engine.window;
    std::size_t pending = engine.threads.pending();
    engine.cpus.pacing().note_progress(thread);
    if (pending < window) own.least_surplus.reset();
    if (pending >= std::max(window, own.allowance) && must_wait(thread, window)) {
        wait_for_room(thread, window);
        own.least_surplus.reset();
        pending = engine.threads.pending();
    }
    // Any sooner, and tasks that are stuck in the upper half would cost a wait for each refill of the rest.
    if (pending <= window / 2) own = {};
    own.next_check = thread.graph.created() + next_step(thread, std::max({window, own.allowance, pending}) - pending);
}

} // namespace yoke::detail
