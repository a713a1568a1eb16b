#include "step.hpp"

#ifdef YOKE_TEST_CUDA
#include <yoke/cuda.hpp>
#endif
#ifdef YOKE_TEST_OPENCL
#include <yoke/opencl.hpp>
#endif
#include <yoke/upmem.hpp>

#include <algorithm>

namespace yoke::test {
namespace {

/// What a body needs to know beside its views.
struct Recipe {
    Word salt = 0;
    bool throws = false;
    std::array<Mode, max_uses> modes{};
};

template <class T, Space S>
void append(Job& job, const Recipe& recipe, MatrixView<T, S> view) {
    job.tiles[job.count] = tile_of(recipe.modes.at(job.count), view);
    ++job.count;
}

template <class L, Space S, bool Writable>
void append(Job& job, const Recipe& recipe, Views<L, S, Writable> views) {
    for (const auto view : views) append(job, recipe, view);
}

Job job_for(const Recipe& recipe, const auto&... views) {
    if (recipe.throws) throw Injected{};
    Job job{recipe.salt};
    (append(job, recipe, views), ...);
    return job;
}

Job combining_job(auto into, auto from) {
    return {0, true, 2, {tile_of(Mode::read_write, into), tile_of(Mode::read, from)}};
}

/// A codelet that runs, on any kind of worker, the job that `make` builds from its arguments.
auto codelet_for(std::string_view name, auto make) {
    const auto host = on_cpu([make](auto... args) {
        const Job job = make(args...);
        run_on_host(job);
        return job.salt;
    });
    const auto through = [make]<class Context>(void (*run)(const Job&, Context&)) {
        return [make, run](Context& context, auto... args) {
            const Job job = make(args...);
            run(job, context);
            return job.salt;
        };
    };
    return Codelet{
        name,
        host,
#ifdef YOKE_TEST_CUDA
        on_cuda(through(run_on_gpu)),
#endif
#ifdef YOKE_TEST_OPENCL
        on_opencl(through(run_on_opencl)),
#endif
        on_upmem(through(run_on_dpus)),
    };
}

const auto& step_codelet() {
    static const auto codelet = codelet_for("step", [](const auto&... args) { return job_for(args...); });
    return codelet;
}

Recipe recipe_for(const Step& step) {
    Recipe recipe{step.salt, step.throws};
    std::ranges::transform(step.uses, recipe.modes.begin(), &Step::Use::mode);
    return recipe;
}

/// Calls `use` with one operand list for each mode.
auto with_lists(const Step& step, const auto& use) {
    std::array<std::vector<Matrix<Word>>, 6> lists;
    for (const auto& [mode, data] : step.uses) lists.at(static_cast<std::size_t>(mode)).push_back(data);
    return use(read(lists[0]), write(lists[1]), read_write(lists[2]), commute(lists[3]), reduce(lists[4]),
               scratch(lists[5]));
}

/// Calls `use` with single operands, if the step has exactly these modes.
template <Mode... M>
bool with_signature(const Step& step, const auto& use) {
    if (!std::ranges::equal(step.uses, std::array{M...}, {}, &Step::Use::mode)) return false;
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        use(Access<MatrixLayout<Word>, M>{&step.uses[I].data}...);
    }(std::make_index_sequence<sizeof...(M)>{});
    return true;
}

} // namespace

void submit_step(Runtime& rt, const Step& step) {
    const auto submit = [&](auto... operands) {
        const auto with = [&](auto option) {
            rt.submit(step_codelet(), recipe_for(step), operands..., Priority{step.priority}, Retry{step.retries},
                      option);
        };
        if (step.worker) return with(OnWorker{*step.worker});
        if (step.kind) return with(OnKind{*step.kind});
        with(Flops{static_cast<double>(step.salt)}); // large enough, at times, to draw the task to a device
    };
    using enum Mode;
    const bool done =
        !step.as_lists &&
        (with_signature<write>(step, submit) || with_signature<read, write>(step, submit) ||
         with_signature<read, read_write>(step, submit) || with_signature<read, read, read_write>(step, submit) ||
         with_signature<read, commute>(step, submit) || with_signature<read, reduce>(step, submit));
    if (!done) with_lists(step, submit);
}

Future<Word> async_step(Runtime& rt, const Step& step, const std::optional<Completion>& after) {
    const CanExecute where{[&](const WorkerInfo& worker, std::size_t /*implementation*/) {
        return step.worker.value_or(worker.id) == worker.id && step.kind.value_or(worker.kind) == worker.kind;
    }};
    return with_lists(step, [&](auto... operands) {
        const auto with = [&](const auto& option) {
            return rt.async(step_codelet(), recipe_for(step), operands..., where, Retry{step.retries}, option);
        };
        return after ? with(After{*after}) : with(Priority{step.priority});
    });
}

void submit_fold(Runtime& rt, Word salt, const std::vector<Matrix<Word>>& inputs, const Matrix<Word>& output) {
    const auto fold = [salt](auto views, MatrixView<Word> into) {
        for (const auto view : views) fold_in(salt, view, into);
    };
    rt.submit(fold, read(inputs), read_write(output));
}

void fold_in(Word salt, MatrixView<const Word> input, MatrixView<Word> output) {
    run_on_host({salt, false, 2, {tile_of(Mode::read, input), tile_of(Mode::read_write, output)}});
}

void reduce_by_addition(Runtime& rt, const Matrix<Word>& data) {
    static const auto combine = codelet_for("combine", [](auto into, auto from) { return combining_job(into, from); });
    const auto zero = [](MatrixView<Word> view) {
        for (std::size_t col = 0; col < view.cols(); ++col) std::fill_n(view.data() + col * view.ld(), view.rows(), 0);
    };
    rt.set_reduction(data, zero, combine);
}

} // namespace yoke::test
