// The course of a random program: set-up, a weighted choice of actions, and the final comparison.

#include "program.hpp"

#include <numeric>

namespace yoke::test {

Program::Program(const Config& config, Features features, std::uint64_t seed, Scale scale, Surroundings& surroundings)
    : Dice{seed}, features_{features}, scale_{scale}, surroundings_{&surroundings},
      rt_{std::make_unique<Runtime>(config)} {}

Summary Program::run() {
    for (std::size_t i = 0; i < scale_.roots; ++i) add_root();
    for (std::size_t i = 0; i < scale_.actions; ++i) {
        try {
            act();
            surroundings_->pass_time();
        } catch (const std::exception& error) {
            throw Mismatch{"action " + std::to_string(i) + ": " + error.what()};
        }
    }
    finish();
    return summary_;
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

Region Program::whole(const Root& root) const {
    return *std::ranges::find_if(regions_, [&](const Region& r) { return r.root == &root && r.path.empty(); });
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
        Action{Feature::replay, 4, &Program::replay},
        Action{Feature::long_lists, 8, &Program::fold_long_list},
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
    const Statistics statistics = rt_->statistics();
    summary_.tasks = std::reduce(statistics.tasks.begin(), statistics.tasks.end());
    summary_.evictions = statistics.evictions;

    // Leaves work for the destructors, of the runtime or of the handles, to finish.
    features_.reset(static_cast<std::size_t>(Feature::futures));
    if (!has(Feature::failures)) {
        for (std::size_t i = 0; i < scale_.roots; ++i) random_task();
    }
    if (one_in(2)) {
        recorded_.reset();
        long_list_.clear();
        regions_.clear();
        if (one_in(2)) check_for_leaks();
    }
    rt_.reset();
    for (Root& root : roots_) check_released(root);

    if (!callback_errors_.empty()) throw Mismatch{callback_errors_.front()};
    if (callbacks_due_ != 0 && !is_exposed(0)) throw Mismatch{"a callback of acquire_async was never called"};
}

void Program::check_for_leaks() {
    outcome_of(0, "the last wait", [&] { rt_->wait(); });
    const std::vector<std::size_t> bytes = rt_->statistics().allocated_bytes;
    if (std::reduce(bytes.begin(), bytes.end()) > 0) throw Mismatch{"memory is still in use after the last handle"};
}

std::string to_string(Features features) {
    std::string list;
    for (std::size_t i = 0; i < features.size(); ++i) {
        if (features[i]) list.append(list.empty() ? "" : ",").append(feature_names.at(i));
    }
    return list;
}

Summary run_random_program(const Config& config, Features features, std::uint64_t seed, Scale scale,
                           Surroundings& surroundings) {
    return Program{config, features, seed, scale, surroundings}.run();
}

} // namespace yoke::test
