// The actions of a random program that look at data from the host.

#include "program.hpp"

namespace yoke::test {
namespace {

/// What the host does through a guard: the same as a task with that one operand.
void change(Mode mode, Word salt, MatrixView<const Word> view) {
    run_on_host({salt, false, 1, {tile_of(mode, view)}});
}

bool rethrows(const std::function<void()>& call) {
    try {
        call();
    } catch (const Injected&) {
        return true;
    }
    return false;
}

} // namespace

void Program::expect_outcome(bool fails, const std::string& what, const std::function<void()>& call) {
    if (rethrows(call) != fails) throw Mismatch{what + (fails ? " hid a failure" : " reported a false failure")};
    if (fails) wait_must_throw_ = false;
}

template <Mode M>
void Program::acquire_as(const Region& region) {
    expect_outcome(region.root->poisoned, "acquiring " + region.name(), [&] {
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
    if (const auto guard = rt_->try_acquire(read(region.data))) {
        compare(packed(**guard), packed(region.expected()), "try_acquire of " + region.name());
    }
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
    expect_outcome(region.root->poisoned, "waiting for " + region.name(), [&] { rt_->wait(region.data); });
    if (region.root->storage && region.root->readable()) {
        compare(packed(region.memory()), packed(region.expected()), "after wait, the memory of " + region.name());
    }
}

void Program::wait_for_all() {
    const bool threw = rethrows([&] { rt_->wait(); });
    if (threw && !wait_may_throw_) throw Mismatch{"wait reported a false failure"};
    if (!threw && wait_must_throw_) throw Mismatch{"wait hid a failure"};
    wait_may_throw_ = wait_must_throw_ = false;
    for (const Root& root : roots_) check_memory(root);
}

} // namespace yoke::test
