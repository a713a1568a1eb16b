// The course of a random program: set-up, a weighted choice of actions, and the final comparison.

#include "program.hpp"

namespace yoke::test {
namespace {

constexpr std::size_t root_count = 20;
constexpr std::size_t action_count = 250;

} // namespace

Program::Program(const Config& config, Features features, std::uint64_t seed)
    : features_{features}, random_{seed}, rt_{std::make_unique<Runtime>(config)} {}

void Program::run() {
    for (std::size_t i = 0; i < root_count; ++i) add_root();
    for (std::size_t i = 0; i < action_count; ++i) {
        try {
            act();
        } catch (const std::exception& error) {
            throw Mismatch{"action " + std::to_string(i) + ": " + error.what()};
        }
    }
    finish();
}

Region Program::any_region() {
    // Favouring the newest regions makes for long chains, and for traffic between a parent and its children.
    const std::size_t recent = std::min<std::size_t>(regions_.size(), 8);
    return regions_[regions_.size() - 1 - below(one_in(2) ? recent : regions_.size())];
}

Region Program::defined_region() {
    Region region = any_region();
    define(*region.root);
    return region;
}

WorkerId Program::any_worker() {
    // Devices come last, and get the larger share.
    const std::size_t first = below(rt_->workers().size());
    return static_cast<WorkerId>(std::max(first, below(rt_->workers().size())));
}

void Program::act() {
    struct Action {
        Feature feature;
        std::size_t percent;
        void (Program::*run)();
    };
    static constexpr std::array actions{
        Action{Feature::partitions, 4, &Program::add_partition},
        Action{Feature::partitions, 3, &Program::drop_children},
        Action{Feature::acquire, 3, &Program::acquire},
        Action{Feature::acquire, 2, &Program::try_acquire},
        Action{Feature::acquire, 3, &Program::acquire_async},
        Action{Feature::waits, 2, &Program::wait_for_handle},
        Action{Feature::waits, 1, &Program::wait_for_all},
        Action{Feature::futures, 2, &Program::get_future},
        Action{Feature::copies, 4, &Program::copy},
        Action{Feature::invalidate, 3, &Program::invalidate},
        Action{Feature::hints, 10, &Program::hint},
        Action{Feature::destruction, 2, &Program::retire_root},
    };
    std::size_t draw = below(100);
    for (const Action& action : actions) {
        if (draw < action.percent && has(action.feature)) return (this->*action.run)();
        if (draw < action.percent) break;
        draw -= action.percent;
    }
    random_task();
}

void Program::finish() {
    while (!pending_.empty()) get_future();
    wait_for_all();
    for (const Region& region : regions_) {
        if (region.path.empty() && region.root->defined) acquire_as<Mode::read>(region);
    }

    // Leaves work for the destructors, of the runtime or of the handles, to finish.
    features_.reset(static_cast<std::size_t>(Feature::futures));
    if (!has(Feature::failures)) {
        for (std::size_t i = 0; i < root_count; ++i) random_task();
    }
    if (one_in(2)) regions_.clear();
    rt_.reset();
    for (const Root& root : roots_) check_memory(root);

    if (!callback_errors_.empty()) throw Mismatch{callback_errors_.front()};
    if (callbacks_due_ != 0) throw Mismatch{"a callback of acquire_async was never called"};
}

void run_random_program(const Config& config, Features features, std::uint64_t seed) {
    Program{config, features, seed}.run();
}

} // namespace yoke::test
