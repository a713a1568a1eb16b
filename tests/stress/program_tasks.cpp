// The actions of a random program that submit tasks.

#include "program.hpp"

namespace yoke::test {
namespace {

bool accumulates(Mode mode) {
    return mode == Mode::commute || mode == Mode::reduce;
}

} // namespace

void Program::define(Root& root) {
    if (root.defined) return;
    if (has(Feature::partitions) && !root.fragile && one_in(3)) {
        for (const Region& child : split(whole(root), {})) submit({{Mode::write, child}});
    } else if (has(Feature::reduce) && one_in(3)) {
        std::ranges::fill(root.expected, 0);
        submit({{Mode::reduce, whole(root)}});
    } else {
        submit({{Mode::write, whole(root)}});
    }
}

Mode Program::any_output_mode() {
    if (has(Feature::commute) && one_in(4)) return Mode::commute;
    if (has(Feature::reduce) && one_in(4)) return Mode::reduce;
    return one_in(3) ? Mode::write : Mode::read_write;
}

/// Leaves the list as it is if the region it draws would make the task illegal.
void Program::add_use(std::vector<Use>& uses, Mode mode) {
    const bool repeat = has(Feature::repeats) && !uses.empty() && one_in(4);
    Region region = repeat ? uses[below(uses.size())].region : any_region();
    if (uses.size() == max_uses || (mode != Mode::read && region.read_only)) return;
    for (const Use& use : uses) {
        if (!repeat && use.region.data == region.data) return;
        if (!compatible(use.region, use.mode, region, mode)) return;
    }
    if (mode != Mode::scratch) define(*region.root);
    uses.push_back({mode, std::move(region)});
}

void Program::add_inputs(std::vector<Use>& uses) {
    for (std::size_t reads = below(max_uses); reads > 0; --reads) add_use(uses, Mode::read);
    if (has(Feature::scratch) && one_in(4)) add_use(uses, Mode::scratch);
}

void Program::random_task() {
    std::vector<Use> uses;
    const Mode mode = any_output_mode();
    add_use(uses, mode);
    // A failure may or may not cancel the other members of its group, so those can have no second output.
    if (one_in(4) && !(has(Feature::failures) && accumulates(mode))) {
        add_use(uses, has(Feature::failures) ? Mode::write : any_output_mode());
    }
    const std::vector<Use> outputs = uses;

    // Accumulating tasks come in bursts, or they would rarely meet.
    for (std::size_t burst = accumulates(mode) ? 1 + below(4) : 1; burst > 0; --burst) {
        uses = outputs;
        add_inputs(uses);
        submit(uses, has(Feature::failures) && one_in(40));
    }
}

Step Program::step_for(const std::vector<Use>& uses) {
    Step step{.salt = random_word(), .as_lists = one_in(4)};
    for (const Use& use : uses) step.uses.push_back({use.mode, use.region.data});
    if (has(Feature::priorities)) step.priority = static_cast<int>(below(7)) - 3;
    if (has(Feature::retries) && one_in(4)) step.retries = one_of({1U, 3U});
    if (!has(Feature::pinning) || one_in(4)) return step;
    const WorkerId worker = any_worker();
    if (one_in(3)) {
        step.kind = rt_->workers()[worker].kind;
    } else {
        step.worker = worker;
    }
    return step;
}

Job Program::model_job(const std::vector<Use>& uses, Word salt) {
    Job job{salt};
    for (const Use& use : uses) {
        if (use.mode != Mode::scratch) job.tiles[job.count++] = tile_of(use.mode, use.region.expected());
    }
    return job;
}

FaultCount Program::soundness_of_task(bool is_pinned) const {
    const bool may_lack_worker = surroundings_->has_lost_a_device() && (is_pinned || rt_->workers()[0].is_device());
    return may_lack_worker ? 0 : settled_faults_;
}

FaultCount Program::soundness_of_inputs(const std::vector<Use>& uses) {
    FaultCount sound_at = UINT64_MAX;
    for (const Use& use : uses) {
        const bool replaces_all = use.mode == Mode::write && use.region.path.empty();
        if (!replaces_all && use.mode != Mode::scratch) sound_at = std::min(sound_at, use.region.root->sound_at);
    }
    return sound_at;
}

void Program::submit(std::vector<Use> uses, bool throws) {
    std::ranges::stable_sort(uses, {}, &Use::mode);
    const auto any_use = [&](const auto& test) { return std::ranges::any_of(uses, test); };
    const bool in_group = any_use([](const Use& use) { return accumulates(use.mode); });
    const bool can_fail = !any_use([](const Use& use) { return is_output(use.mode) && !use.region.root->fragile; });
    bool cancelled = any_use([](const Use& use) {
        return use.mode != Mode::write && use.mode != Mode::scratch && use.region.root->poisoned;
    });
    if (!can_fail && cancelled) return;

    Step step = step_for(uses);
    step.throws = throws && can_fail;
    FaultCount sound_at = std::min(soundness_of_task(step.is_pinned()), soundness_of_inputs(uses));

    if (has(Feature::futures) && one_in(5) && !(in_group && has(Feature::failures))) {
        std::optional<Completion> after;
        if (!pending_.empty() && one_in(2)) {
            const Pending& earlier = pending_[below(pending_.size())];
            if (can_fail || !earlier.fails) after = earlier.future;
            cancelled |= after && earlier.fails;
            if (after) sound_at = std::min(sound_at, earlier.sound_at);
        }
        pending_.push_back({async_step(*rt_, step, after), step.salt, cancelled || step.throws, sound_at});
    } else {
        submit_step(*rt_, step);
    }

    const bool fails = cancelled || step.throws;
    if (!fails) run_on_host(model_job(uses, step.salt));
    for (const Use& use : uses) {
        if (!is_output(use.mode)) continue;
        use.region.root->defined = true;
        use.region.root->poisoned = fails;
        use.region.root->sound_at = sound_at;
    }
    wait_may_throw_ |= fails;
    wait_must_throw_ |= step.throws && !cancelled;
    surroundings_->pass_time();
}

void Program::fold_long_list() {
    if (rt_->workers()[0].is_device()) return; // it may not fit there
    if (long_list_.empty() || one_in(8)) {
        // With repeats, so that some matrices are left to be written.
        long_list_ = {defined_region()};
        for (const std::size_t length = 8 + below(3); long_list_.size() < length;) {
            long_list_.push_back(one_in(4) ? defined_region() : long_list_.back());
        }
    }
    for (std::size_t burst = 1 + below(3); burst > 0; --burst) {
        const Region output = defined_region();
        const auto suits = [&](const Region& input) {
            return input.root->readable() && input.data != output.data &&
                   compatible(input, Mode::read, output, Mode::read_write);
        };
        if (output.read_only || !output.root->readable() || !std::ranges::all_of(long_list_, suits)) continue;

        const Word salt = random_word();
        std::vector<Matrix<Word>> inputs;
        for (const Region& input : long_list_) {
            inputs.push_back(input.data);
            fold_in(salt, input.expected(), output.expected());
            output.root->sound_at = std::min({output.root->sound_at, input.root->sound_at, soundness_of_task(false)});
        }
        submit_fold(*rt_, salt, inputs, output.data);
        surroundings_->pass_time();
    }
}

void Program::get_future() {
    if (pending_.empty()) return;
    std::swap(pending_[below(pending_.size())], pending_.back());
    const Pending pending = std::move(pending_.back());
    pending_.pop_back();
    expect_outcome(pending.fails, pending.sound_at, "a future",
                   [&] { compare({pending.future.get()}, {pending.salt}, "a future"); });
}

} // namespace yoke::test
