// The actions of a random program that record tasks and replay them.

#include "program.hpp"

namespace yoke::test {

void Program::record() {
    Recorded made;
    std::vector<Step> steps;
    for (std::size_t count = 1 + below(5); count > 0; --count) {
        std::vector<Use> uses;
        add_use(uses, any_output_mode());
        add_inputs(uses);
        std::ranges::stable_sort(uses, {}, &Use::mode);
        const Step& step = steps.emplace_back(step_for(uses));
        made.is_pinned |= step.is_pinned();
        made.jobs.push_back(model_job(uses, step.salt));
        made.uses.insert(made.uses.end(), uses.begin(), uses.end());
    }
    made.recording = rt_->record([&] {
        for (const Step& step : steps) submit_step(*rt_, step);
    });
    recorded_ = std::move(made);
}

void Program::replay() {
    if (!recorded_ || one_in(4)) record();
    const std::vector<Use>& uses = recorded_->uses;
    if (!std::ranges::all_of(uses, [](const Use& use) { return use.region.root->readable(); })) return;
    for (std::size_t count = 1 + below(3); count > 0; --count) {
        rt_->replay(recorded_->recording);
        for (const Job& job : recorded_->jobs) run_on_host(job);
        surroundings_->pass_time();
    }
    // A replay may fail as a whole.
    FaultCount sound_at = soundness_of_task(recorded_->is_pinned);
    for (const Use& use : uses) sound_at = std::min(sound_at, use.region.root->sound_at);
    for (const Use& use : uses) {
        if (is_output(use.mode)) use.region.root->sound_at = sound_at;
    }
}

} // namespace yoke::test
