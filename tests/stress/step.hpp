#pragma once

// Submits a task whose operands and options were chosen at run time.

#include "arithmetic.hpp"

#include <yoke/yoke.hpp>

namespace yoke::test {

/// What a task throws when its step says so.
struct Injected : std::runtime_error {
    Injected() : std::runtime_error{"injected failure"} {}
};

struct Step {
    struct Use {
        Mode mode;
        Matrix<Word> data;
    };
    std::vector<Use> uses; ///< Sorted by mode.
    Word salt = 0;
    bool throws = false;
    bool as_lists = false; ///< Passes operand lists even where a fixed signature fits.
    int priority = 0;
    unsigned retries = 0;
    std::optional<WorkerId> worker;
    std::optional<Kind> kind;

    [[nodiscard]] bool is_pinned() const { return worker || kind; }
};

void submit_step(Runtime& rt, const Step& step);
/// The future gives the step's salt.
Future<Word> async_step(Runtime& rt, const Step& step, const std::optional<Completion>& after);
/// Submits a task that calls `fold_in` with each input, on a CPU or a device that runs its code.
void submit_fold(Runtime& rt, Word salt, const std::vector<Matrix<Word>>& inputs, const Matrix<Word>& output);
void fold_in(Word salt, MatrixView<const Word> input, MatrixView<Word> output);
void reduce_by_addition(Runtime& rt, const Matrix<Word>& data);

/// A view as an operand of a job. The mode decides whether the job writes through it.
template <class T, Space S>
Tile tile_of(Mode mode, MatrixView<T, S> view) {
    return {mode, const_cast<Word*>(view.data()), view.rows(), view.cols(), view.ld()};
}

} // namespace yoke::test
