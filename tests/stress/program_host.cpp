// The actions of a random program that look at data from the host.

#include "program.hpp"

namespace yoke::test {
namespace {

/// What the host does through a guard: the same as a task with that one operand.
void change(Mode mode, Word salt, MatrixView<const Word> view) {
    run_on_host({salt, false, 1, {tile_of(mode, view)}});
}

bool is_fault(const FailureInfo& failure) {
    return message_of(failure.error) != Injected{}.what();
}

} // namespace

Program::Outcome Program::outcome_of(FaultCount sound_at, const std::string& what, const std::function<void()>& call) {
    const auto explain = [&](const std::exception& error) {
        if (!is_exposed(sound_at)) throw Mismatch{what + " threw what no fault explains: " + error.what()};
        ++summary_.errors;
        return Outcome::fault;
    };
    try {
        call();
        return Outcome::success;
    } catch (const Injected&) {
        // A wait collects all failures, and throws only the first.
        summary_.errors += static_cast<std::size_t>(std::ranges::count_if(rt_->last_failures(), is_fault));
        return Outcome::task_threw;
    } catch (const DeviceError& error) {
        return explain(error);
    } catch (const CapacityError& error) {
        return explain(error);
    } catch (const std::bad_alloc& error) {
        return explain(error);
    }
}

bool Program::expect_outcome(bool fails, FaultCount sound_at, const std::string& what,
                             const std::function<void()>& call) {
    const Outcome outcome = outcome_of(sound_at, what, call);
    if (fails && outcome == Outcome::success) throw Mismatch{what + " hid a failure"};
    if (!fails && outcome == Outcome::task_threw) throw Mismatch{what + " reported a false failure"};
    if (outcome != Outcome::success) wait_must_throw_ = false;
    return outcome == Outcome::success;
}

template <Mode M>
void Program::acquire_as(const Region& region) {
    expect_outcome(region.root->poisoned, region.root->sound_at, "acquiring " + region.name(), [&] {
        const auto guard = rt_->acquire(Access<MatrixLayout<Word>, M>{&region.data});
        const auto expected = packed(region.expected());
        const std::string what = "the guard of " + region.name();
        const Word salt = random_word();
        change(M, salt, region.expected());

        // These tasks come after the guard, however long it is held.
        if (M != Mode::read) {
            for (std::size_t tasks = below(3); tasks > 0; --tasks) random_task();
        } else if (!region.read_only && has(Feature::acquire) && one_in(2)) {
            submit({{Mode::read_write, region}});
        }
        surroundings_->pass_time();
        if (M != Mode::write) compare(packed(*guard), expected, what);
        change(M, salt, *guard);
    });
}
template void Program::acquire_as<Mode::read>(const Region& region);

void Program::acquire() {
    const Region region = defined_region();
    if (region.read_only || one_in(2)) return acquire_as<Mode::read>(region);
    if (region.root->poisoned || one_in(2)) return acquire_as<Mode::read_write>(region);
    acquire_as<Mode::write>(region);
}

void Program::try_acquire() {
    const Region region = defined_region();
    if (region.root->poisoned) return;
    // Success depends on timing, so this only reads, and draws no random number afterwards.
    const std::string what = "try_acquire of " + region.name();
    expect_outcome(false, region.root->sound_at, what, [&] {
        if (const auto guard = rt_->try_acquire(read(region.data)))
            compare(packed(**guard), packed(region.expected()), what);
    });
}

void Program::acquire_async() {
    const Region region = defined_region();
    if (region.root->poisoned) return;
    const Mode mode = region.read_only || one_in(2) ? Mode::read : Mode::read_write;
    const Word salt = random_word();
    const auto callback = [this, mode, salt, expected = packed(region.expected()), name = region.name()](auto guard) {
        const bool same = packed(*guard) == expected;
        change(mode, salt, *guard);
        const std::scoped_lock lock{callback_mutex_};
        if (!same) callback_errors_.push_back("acquire_async of " + name + " differs from the model");
        --callbacks_due_;
    };
    {
        const std::scoped_lock lock{callback_mutex_};
        ++callbacks_due_;
    }
    change(mode, salt, region.expected());
    if (mode == Mode::read) return rt_->acquire_async(read(region.data), callback);
    rt_->acquire_async(read_write(region.data), callback);
}

void Program::wait_for_handle() {
    const Region region = defined_region();
    const Root& root = *region.root;
    if (expect_outcome(root.poisoned, root.sound_at, "waiting for " + region.name(), [&] { rt_->wait(region.data); }) &&
        root.storage) {
        compare(packed(region.memory()), packed(region.expected()), "after wait, the memory of " + region.name());
    }
}

void Program::wait_for_all() {
    const Outcome outcome = outcome_of(0, "wait", [&] { rt_->wait(); });
    if (outcome == Outcome::task_threw && !wait_may_throw_) throw Mismatch{"wait reported a false failure"};
    if (outcome == Outcome::success && wait_must_throw_) throw Mismatch{"wait hid a failure"};
    wait_may_throw_ = wait_must_throw_ = false;
    for (const Root& root : roots_) {
        if (root.poisoned && !is_exposed(0) && holds_only_rubbish(root))
            throw Mismatch{"a failed task has left what it never wrote in " + root.memory_name()};
        if (!is_stale(root)) continue;
        if (outcome != Outcome::success && is_exposed(root.sound_at)) continue;
        // If an earlier call collected the failure, the data must still be poisoned.
        if (root.is_released || expect_outcome(false, root.sound_at, "waiting for " + root.memory_name(),
                                               [&] { rt_->wait(whole(root).data); })) {
            throw Mismatch{"after wait, " + root.memory_name() + " differs from the model"};
        }
    }
    const FaultCount faults = surroundings_->faults();
    if (surroundings_->settle()) settled_faults_ = faults;
}

} // namespace yoke::test
