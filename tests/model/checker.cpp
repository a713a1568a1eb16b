#include "checker.hpp"

#include "memory.hpp"

#include <fmt/format.h>

#include <ucontext.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

namespace yoke::model {
namespace {

constexpr std::size_t max_threads = 4;
constexpr std::size_t max_steps = 250; // so that a view can count in bytes
/// A thread that has read the same value this often, and done nothing else, is spinning.
constexpr unsigned spin_length = 3;

/// Walks the tree of choices depth first, by replaying a path and changing its last choice.
class Choices {
public:
    std::size_t choose(std::size_t count) {
        if (count == 1) return 0;
        if (is_past_replay()) path_.push_back({0, count});
        return path_[position_++].taken;
    }
    [[nodiscard]] bool is_past_replay() const { return position_ == path_.size(); }

    /// Returns false if every path has been walked.
    bool next_path() {
        while (!path_.empty() && ++path_.back().taken == path_.back().count) path_.pop_back();
        position_ = 0;
        return !path_.empty();
    }

private:
    struct Choice {
        std::size_t taken;
        std::size_t count;
    };
    std::vector<Choice> path_;
    std::size_t position_ = 0;
};

struct Fiber : Observer {
    const std::function<void()>* body = nullptr; ///< Null once it has ended.
    const std::function<bool()>* ready = nullptr;
    const void* last_loaded = nullptr;
    std::size_t last_location = 0;
    unsigned repeats = 0;

    [[nodiscard]] bool can_run() const { return body && (!ready || !*ready || (*ready)()); }
};

struct Step {
    std::size_t thread;
    const char* action;
    std::size_t location;
    Bits value;
};

/// Ends a scenario whose execution has failed, or has reached a known state.
struct Abandoned {};

struct Checker {
    std::memory_order weakened(std::memory_order order) const { return std::min(order, limits.strongest); }
    Fiber& fiber() { return fibers.at(*current); }

    /// Whether an earlier execution has been here, with as many detours left.
    bool is_known() {
        std::uint64_t state = limits.detours == Limits::unbounded ? 0 : current.value_or(max_threads);
        for (const Fiber& other : fibers) state = mix(state, other.history);
        const auto [entry, is_new] = known.try_emplace(state, detours_left);
        if (!is_new && entry->second >= detours_left) return true;
        entry->second = detours_left;
        return false;
    }

    void take_detour() { detours_left -= limits.detours == Limits::unbounded ? 0 : 1; }

    std::optional<std::size_t> choose_thread() {
        if (steps.size() > max_steps) fail("the threads are busy for ever");
        is_abandoned = is_abandoned || (choices.is_past_replay() && is_known());
        if (is_abandoned) return std::nullopt;
        const bool could_go_on = current && fiber().can_run();
        if (could_go_on && detours_left == 0) return current;
        std::array<std::size_t, max_threads> candidates{};
        std::size_t count = 0;
        for (std::size_t offset = 0; offset < max_threads; ++offset) {
            const std::size_t index = (current.value_or(0) + offset) % max_threads;
            if (fibers.at(index).can_run()) candidates.at(count++) = index;
        }
        if (count == 0) return std::nullopt;
        const std::size_t next = candidates.at(choices.choose(count));
        if (could_go_on && next != current) take_detour();
        return next;
    }

    void switch_to(std::optional<std::size_t> next) {
        if (next == current) return;
        ucontext_t& from = contexts.at(std::exchange(current, next).value_or(max_threads));
        swapcontext(&from, &contexts.at(next.value_or(max_threads)));
    }

    /// Each thread first runs up to its first step.
    void reschedule() { switch_to(is_starting ? std::nullopt : choose_thread()); }

    void log(const char* action, std::size_t location, Bits value) {
        steps.push_back({*current, action, location, value});
        fiber().last_loaded = nullptr;
    }

    void fail(const char* what) {
        if (std::exchange(is_abandoned, true)) return;
        verdict.failure = fmt::format("{}, after:\n", what);
        for (const Step& step : steps) {
            verdict.failure += fmt::format("  thread {} {} {} at location {}\n", step.thread, step.action,
                                           static_cast<std::int64_t>(step.value), step.location);
        }
    }

    Limits limits;
    Verdict verdict;
    Choices choices;
    std::unordered_map<std::uint64_t, unsigned> known;
    std::vector<std::array<std::byte, std::size_t{128} << 10U>> stacks{max_threads};
    std::array<ucontext_t, max_threads + 1> contexts{}; ///< The last is the scenario's.

    // Of one execution:
    Memory memory;
    std::array<Fiber, max_threads> fibers;
    std::optional<std::size_t> current;
    std::vector<Step> steps;
    unsigned detours_left = 0;
    bool is_starting = false;
    bool is_abandoned = false;
};

Checker* checker = nullptr;

void fiber_main() {
    (*checker->fiber().body)();
    checker->fiber().body = nullptr;
    checker->reschedule();
}

void write(const void* address, Bits latest, Bits value, std::memory_order order, bool is_update) {
    if (!checker->current) return;
    Memory& memory = checker->memory;
    const std::size_t location = memory.locate(address, latest);
    order = checker->weakened(order);
    if (is_update) memory.read(checker->fiber(), location, memory.messages(location).size() - 1, order);
    memory.write(checker->fiber(), location, value, order, is_update);
    checker->log(is_update ? "updates to" : "stores", location, value);
}

} // namespace

Verdict check(const std::function<void()>& scenario, Limits limits) {
    Checker state{limits};
    checker = &state;
    do {
        ++state.verdict.executions;
        state.memory.clear();
        state.fibers = {};
        state.steps.clear();
        state.detours_left = limits.detours;
        state.is_abandoned = false;
        try {
            scenario();
        } catch (const Abandoned&) {
            continue;
        }
    } while (state.verdict.failure.empty() && state.choices.next_path());
    checker = nullptr;
    return state.verdict;
}

std::size_t run(const std::vector<std::function<void()>>& threads) {
    checker->is_starting = true;
    for (std::size_t index = 0; index < threads.size(); ++index) {
        checker->fibers.at(index).body = &threads[index];
        checker->fibers.at(index).history = index + 1;
        ucontext_t& context = checker->contexts.at(index);
        if (!context.uc_stack.ss_sp) getcontext(&context);
        context.uc_stack = {checker->stacks[index].data(), 0, checker->stacks[index].size()};
        makecontext(&context, fiber_main, 0);
        checker->switch_to(index);
    }
    checker->is_starting = false;
    checker->reschedule();
    if (checker->is_abandoned) throw Abandoned{};
    return static_cast<std::size_t>(std::ranges::count_if(checker->fibers, &Fiber::body));
}

void expect(bool condition, const char* what) {
    if (!condition) checker->fail(what);
}

void take_turn(const std::function<bool()>& ready) {
    if (!checker->current) return;
    checker->fiber().ready = &ready;
    checker->reschedule();
}

void take_turn_to_load(const void* address) {
    if (!checker->current) return;
    Fiber& fiber = checker->fiber();
    if (fiber.last_loaded != address || fiber.repeats < spin_length) return take_turn();
    take_turn(
        [&] { return fiber.view[fiber.last_location] + 1U < checker->memory.messages(fiber.last_location).size(); });
    ++fiber.view[fiber.last_location];
    fiber.repeats = 0;
}

Bits load(const void* address, Bits latest, std::memory_order order, const Bits* unless) {
    if (!checker->current) return latest;
    Fiber& fiber = checker->fiber();
    Memory& memory = checker->memory;
    const std::size_t location = memory.locate(address, latest);
    const std::vector<Memory::Message>& messages = memory.messages(location);
    order = checker->weakened(order);

    std::size_t index = messages.size() - 1;
    const std::size_t oldest = checker->detours_left > 0 ? memory.oldest_readable(fiber, location, order) : index;
    if (const std::size_t age = checker->choices.choose(index - oldest + 1);
        age > 0 && (!unless || messages[index - age].value != *unless)) {
        index -= age;
        checker->take_detour();
    }
    const bool repeats = fiber.last_loaded == address && fiber.view[location] == index;
    memory.read(fiber, location, index, order);
    checker->log(index + 1 == messages.size() ? "loads" : "loads the stale", location, messages[index].value);
    fiber.last_loaded = address;
    fiber.last_location = location;
    fiber.repeats = repeats ? fiber.repeats + 1 : 1;
    return messages[index].value;
}

void store(const void* address, Bits latest, Bits value, std::memory_order order) {
    write(address, latest, value, order, false);
}

void update(const void* address, Bits latest, Bits value, std::memory_order order) {
    write(address, latest, value, order, true);
}

void fence(std::memory_order order) {
    if (checker->current) checker->memory.fence(checker->fiber(), checker->weakened(order));
}

} // namespace yoke::model
