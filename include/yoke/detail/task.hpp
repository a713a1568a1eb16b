#pragma once

// The untyped side of tasks: what the templates hand to the compiled engine.

#include <yoke/codelet.hpp>
#include <yoke/detail/data.hpp>
#include <yoke/options.hpp>

#include <memory>
#include <optional>
#include <span>
#include <typeinfo>
#include <vector>

namespace yoke::detail {

class BundleState;
class Recorder;
class TagState;
struct Failure;

/// Set while this thread is inside `Runtime::record`.
YOKE_API extern __thread Recorder* active_recorder __attribute__((tls_model("initial-exec"))); // as nvcc spells it
YOKE_API void hold_for_recording(const DataPointer& data);

inline Operand make_operand(const DataPointer& data, Mode mode) {
    if (active_recorder) [[unlikely]]
        hold_for_recording(data);
    return {data.get(), mode};
}

/// An implementation, compiled for one list of argument types.
struct Entry {
    Kind kind;
    void (*run)(void* closure, const Binding* bindings, void* context);
    bool (*suits)(const WorkerInfo& worker) = nullptr; ///< Null if it suits every device of its kind.
};

/// What all tasks from one call site share.
struct TaskType {
    std::span<const Entry> entries;
    std::size_t closure_size;
    std::size_t closure_alignment;
    void (*move)(void* to, void* from);
    void (*destroy)(void* closure); ///< Null if there is nothing to do.
    bool simply_cpu;                ///< Exactly one of the entries is for CPUs, and it is the first.
    bool repeatable = false;        ///< A call leaves the arguments as they were.
    // Of dynamic codelets only:
    void (*done)(void* closure, const std::exception_ptr& error) = nullptr;
    const std::type_info* state_type = nullptr;

    /// Whether a task whose body has been called can be run afresh.
    [[nodiscard]] bool can_run_again() const { return repeatable || state_type; }
};

/// The options that few tasks have, kept off the common path.
struct RareOptions final {
    YOKE_API static void* operator new(std::size_t bytes);
    YOKE_API static void operator delete(void* address);

    std::optional<WorkerId> worker;
    std::optional<Kind> kind;
    decltype(CanExecute::predicate) can_execute;
    decltype(Duration::predict) duration;
    decltype(OnDone::callback) on_done;
    std::vector<std::stop_token> cancel_on;
    std::vector<DataPointer> after;
    std::shared_ptr<TagState> signals;
    std::shared_ptr<BundleState> bundle;
    std::size_t cores = 0; ///< The size of the task's team; 0 if it has none.
    unsigned retries = 0;

    // The engine's own:
    std::vector<std::uint32_t> allowed;          ///< By worker, the implementations that `can_execute` accepted.
    std::vector<std::optional<float>> durations; ///< By worker, what `duration` said.
    std::shared_ptr<Failure> failure;            ///< What went wrong before the task could start.
    std::vector<Operand> recorded_operands;      ///< As they were before a worker put its own copies in.
    std::size_t stands_for = 1;                  ///< How many of the program's tasks it does the work of.
    unsigned failed_attempts = 0;                ///< On devices, under `Retry`.
    bool was_diverted = false;                   ///< A lost device has handed it back to the policy.
    bool skips_policy = false;                   ///< The engine has picked its worker.
    bool stands_in = false;                      ///< For a task that a lost device had admitted.

    [[nodiscard]] bool may_retry() const { return failed_attempts < retries; }
};

struct Submission {
    const TaskType* type = nullptr;
    void* closure = nullptr; ///< Moved from.
    std::span<const Operand> operands;
    const std::string* name = nullptr;
    int priority = 0;
    float flops = 0;
    bool is_inline = false;
    DataState* future = nullptr; ///< The token behind one.
    std::unique_ptr<RareOptions> rare;

    RareOptions& rare_options() {
        if (!rare) rare = std::make_unique<RareOptions>();
        return *rare;
    }

    void set(Name option) { name = &option.text(); }
    void set(Priority option) { priority = option.value; }
    void set(Flops option) { flops = static_cast<float>(option.value); }
    void set(Inline /*option*/) { is_inline = true; }
    void set(OnWorker option) { rare_options().worker = option.worker; }
    void set(OnKind option) { rare_options().kind = option.kind; }
    void set(Retry option) {
        if (option.times > 0 || rare) rare_options().retries = option.times;
    }
    void set(const CanExecute& option) { rare_options().can_execute = option.predicate; }
    void set(const Duration& option) { rare_options().duration = option.predict; }
    void set(const OnDone& option) { rare_options().on_done = option.callback; }
    void set(const CancelOn& option) { rare_options().cancel_on.push_back(option.token); }

    /// Options declared in other headers apply themselves.
    template <class Option>
        requires requires(const Option& option, RareOptions& options) { option.apply_to(options); }
    void set(const Option& option) {
        option.apply_to(rare_options());
    }
};

/// Operand positions are stored in 16 bits.
inline constexpr std::size_t max_operands = 65535;
/// The implementations that a worker may run are stored as a mask of 32 bits.
inline constexpr std::size_t max_implementations = 32;

YOKE_API void submit(Engine& engine, Submission& submission);

} // namespace yoke::detail
