// The actions of a random program that submit tasks.

#include "program.hpp"

namespace yoke::test {
namespace {

bool is_output(Mode mode) {
    return mode != Mode::read && mode != Mode::scratch;
}

bool accumulates(Mode mode) {
    return mode == Mode::commute || mode == Mode::reduce;
}

} // namespace

void Program::define(Root& root) {
    if (root.defined) return;
    const Region whole = *std::ranges::find_if(regions_, [&](auto& r) { return r.root == &root && r.path.empty(); });
    if (has(Feature::partitions) && !root.fragile && one_in(3)) {
        for (const Region& child : split(whole, {})) submit({{Mode::write, child}});
    } else if (has(Feature::reduce) && one_in(3)) {
        std::ranges::fill(root.expected, 0);
        submit({{Mode::reduce, whole}});
    } else {
        submit({{Mode::write, whole}});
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
        for (std::size_t reads = below(max_uses); reads > 0; --reads) add_use(uses, Mode::read);
        if (has(Feature::scratch) && one_in(4)) add_use(uses, Mode::scratch);
        submit(uses, has(Feature::failures) && one_in(40));
    }
}

void Program::choose_options(Step& step) {
    step.as_lists = one_in(4);
    if (has(Feature::priorities)) step.priority = static_cast<int>(below(7)) - 3;
    if (!has(Feature::pinning) || one_in(4)) return;
    const WorkerId worker = any_worker();
    if (one_in(3)) {
        step.kind = rt_->workers()[worker].kind;
    } else {
        step.worker = worker;
    }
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

    Step step{{}, random_word(), throws && can_fail};
    Job job{step.salt};
    for (const Use& use : uses) {
        step.uses.push_back({use.mode, use.region.data});
        if (use.mode != Mode::scratch) job.tiles[job.count++] = tile_of(use.mode, use.region.expected());
    }
    choose_options(step);

    if (has(Feature::futures) && one_in(5) && !(in_group && has(Feature::failures))) {
        std::optional<Completion> after;
        if (!pending_.empty() && one_in(2)) {
            const Pending& earlier = pending_[below(pending_.size())];
            if (can_fail || !earlier.fails) after = earlier.future;
            cancelled |= after && earlier.fails;
        }
        pending_.push_back({async_step(*rt_, step, after), step.salt, cancelled || step.throws});
    } else {
        submit_step(*rt_, step);
    }

    const bool fails = cancelled || step.throws;
    if (!fails) run_on_host(job);
    for (const Use& use : uses) {
        if (!is_output(use.mode)) continue;
        use.region.root->defined = true;
        use.region.root->poisoned = fails;
    }
    wait_may_throw_ |= fails;
    wait_must_throw_ |= step.throws && !cancelled;
}

void Program::get_future() {
    if (pending_.empty()) return;
    std::swap(pending_[below(pending_.size())], pending_.back());
    const Pending pending = std::move(pending_.back());
    pending_.pop_back();
    expect_outcome(pending.fails, "a future", [&] { compare({pending.future.get()}, {pending.salt}, "a future"); });
}

} // namespace yoke::test
