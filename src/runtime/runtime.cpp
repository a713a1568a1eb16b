#include <yoke/runtime.hpp>

#include "data/contents.hpp"
#include "runtime/engine.hpp"
#include "runtime/handles/hints.hpp"
#include "runtime/handles/holds.hpp"
#include "runtime/handles/lifetime.hpp"
#include "runtime/handles/reduction.hpp"
#include "runtime/replay/recorder.hpp"
#include "runtime/tasks/bundles.hpp"
#include "runtime/tasks/submission.hpp"
#include "runtime/tasks/tags.hpp"
#include "trace/tracer.hpp"

#include <fmt/format.h>

namespace yoke {

Runtime::Runtime() : Runtime{Config::from_environment()} {}

Runtime::Runtime(const Config& config) : engine_{detail::Engine::create(config)} {}

Runtime::~Runtime() {
    detail::Thread& thread = engine_->threads.current();
    // A write-back that fails marks its data again, so the rounds have to be bounded.
    constexpr int max_failed_rounds = 3;
    for (int failed_rounds = 0;; std::this_thread::yield()) {
        const bool syncs = failed_rounds < max_failed_rounds;
        if (syncs) engine_->borrowings.sync_all(thread);
        detail::wait_for_shutdown(thread);
        if (!(syncs && engine_->borrowings.has_unsynced()) && engine_->try_stop()) break;
        if (syncs && !engine_->failures.empty()) ++failed_rounds;
    }
    if (engine_->tracer) engine_->tracer->finish();
    engine_->failures.print_uncollected();
    engine_->remove_handle();
}

Token Runtime::token() {
    static const detail::LayoutPointer layout = detail::erase_layout(TokenLayout{});
    return Token{create_erased(layout, {})};
}

Recording Runtime::record(const std::function<void()>& submit_tasks) {
    const Token turn = token();
    detail::Recorder recorder{engine_->threads.current(), turn.state()};
    submit_tasks();
    Recording recording;
    recording.tape_ = recorder.finish();
    recording.handles_ = std::make_shared<std::vector<detail::DataPointer>>(recorder.handles());
    return recording;
}

void Runtime::replay(const Recording& recording) {
    detail::refuse_while_recording("a replay");
    if (!recording.tape_) throw UsageError{"the recording is empty: it has not come from Runtime::record"};
    recording.tape_->replay(engine_->threads.current());
}

void Runtime::wait() {
    detail::refuse_while_recording("a wait");
    detail::Thread& thread = engine_->threads.current();
    // Write-backs are submitted first, so that each starts when its last writer ends. Tasks may submit more writers.
    do {
        engine_->borrowings.sync_all(thread);
        detail::wait_for_all(thread);
    } while (engine_->borrowings.has_unsynced() && engine_->failures.empty());
    // After a failure there is one more try, as a write-back that fails marks its data again.
    if (engine_->borrowings.sync_all(thread)) detail::wait_for_all(thread);
    engine_->failures.rethrow_first();
}

void Runtime::wait_for_tasks() {
    detail::refuse_while_recording("a wait");
    detail::wait_for_all(engine_->threads.current());
    engine_->failures.rethrow_first();
}

void Runtime::wait(const Handle& data) {
    detail::refuse_while_recording("a wait");
    detail::wait_for_data(*own(data), "waiting for a handle");
}

std::vector<FailureInfo> Runtime::last_failures() const {
    return engine_->failures.last_collected();
}

Tag Runtime::tag(std::string name) {
    Token signalled = token();
    auto state = std::make_shared<detail::TagState>(engine_->threads.current(), signalled.state(), std::move(name));
    return {std::move(signalled), std::move(state)};
}

Bundle Runtime::bundle() {
    return Bundle{std::make_shared<detail::BundleState>(engine_)};
}

void Runtime::pause() {
    engine_->obstacles.pause();
}

void Runtime::resume() {
    engine_->obstacles.resume();
    engine_->wake_all();
}

std::size_t Runtime::pending_tasks() const {
    return engine_->threads.pending();
}

bool Runtime::is_idle() const {
    return engine_->is_idle();
}

void Runtime::set_window(std::size_t tasks) {
    if (tasks == 0) throw UsageError{"the window must have room for a task"};
    engine_->window = tasks;
    engine_->threads.current().window.next_check = 0;
}

void Runtime::invalidate(const Handle& data) {
    detail::refuse_while_recording("invalidate");
    detail::invalidate(engine_->threads.current(), *own(data));
}

void Runtime::prefetch(const Handle& data, WorkerId worker) {
    detail::prefetch(engine_->threads.current(), *own(data), engine_->machine.info_of(worker).id);
}

void Runtime::wont_use(const Handle& data) {
    detail::wont_use(engine_->threads.current(), *own(data));
}

void Runtime::write_through(const Handle& data, bool enabled) {
    own(data)->write_through = enabled;
}

void Runtime::detach(const Handle& data) {
    detail::DataState& root = *own(data)->root;
    const std::scoped_lock lock{root.lock};
    root.detached = true;
}

bool Runtime::has_contents(const Handle& data) const {
    const detail::DataState& state = *own(data);
    const std::scoped_lock lock{state.root->lock};
    return detail::is_defined(state);
}

bool Runtime::is_resident(const Handle& data, NodeId node) const {
    return node < detail::max_nodes && (detail::Coherence::valid_nodes(*own(data)) & detail::only(node)) != 0;
}

void Runtime::spill_to(const std::string& directory) {
    if (detail::Pager* pager = engine_->host_memory.pager()) pager->move_to(directory);
}

std::span<const WorkerInfo> Runtime::workers() const {
    return engine_->hardware.workers;
}

std::optional<WorkerId> Runtime::current_worker() const {
    const detail::Thread& thread = engine_->threads.current();
    if (thread.innermost) thread.innermost->rely_on_worker();
    return thread.running_on;
}

std::optional<WorkerId> Runtime::peek_current_worker() const {
    return engine_->threads.current().running_on;
}

Statistics Runtime::statistics() const {
    Statistics statistics;
    for (const auto& count : engine_->tasks_run) statistics.tasks.push_back(count.get());
    statistics.allocated_bytes.push_back(engine_->host_memory.resident_bytes());
    if (engine_->has_devices()) engine_->coherence->add_to(statistics);
    if (const detail::Pager* pager = engine_->host_memory.pager()) statistics.spilled_bytes = pager->spilled_bytes();
    if (engine_->tracer) engine_->tracer->add_to(statistics);
    return statistics;
}

void Runtime::set_tracing(bool enabled) {
    if (engine_->tracer) engine_->tracer->set_recording(*engine_->threads.current().probe, enabled);
}

void Runtime::write_trace(const std::string& path) const {
    if (engine_->config.trace.empty()) throw UsageError{"there is no trace to write: set YOKE_TRACE or Config::trace"};
    engine_->tracer->write({path});
}

std::optional<Trace> Trace::of(Runtime& rt) {
    return rt.engine_->config.trace.empty() ? std::nullopt : std::optional{Trace{*rt.engine_->tracer}};
}

const detail::DataPointer& Runtime::own(const Handle& data) const {
    detail::own(*engine_, data.state().get());
    return data.state();
}

detail::DataPointer Runtime::borrow_erased(detail::LayoutPointer layout, std::span<const Borrowed> arrays,
                                           std::optional<WorkerId> home, Overlap overlap) {
    return detail::create_borrowed(*engine_, std::move(layout), arrays, home, overlap);
}

detail::DataPointer Runtime::create_erased(detail::LayoutPointer layout, Placement placement) {
    return detail::create_owned(*engine_, std::move(layout), placement);
}

void Runtime::set_reduction_erased(const Handle& data, detail::ReductionMethods methods) {
    detail::set_reduction(engine_->threads.current(), *own(data), std::move(methods));
}

void Runtime::copy_erased(const Handle& from, const Handle& to) {
    for (const Handle* data : {&from, &to}) detail::hold_for_recording(data->state());
    detail::copy(engine_->threads.current(), *own(from), *own(to));
}

Future<void> Runtime::attach_future(detail::Submission& submission) {
    Token done = token();
    submission.future = done.state().get();
    return Future<void>{std::move(done)};
}

void Runtime::wait_for_each(const std::vector<Completion>& completions) {
    // The runs may refer to the caller's stack, so all of them end before the first error leaves.
    std::exception_ptr first;
    for (const Completion& completion : completions) {
        try {
            completion.wait();
        } catch (...) {
            if (!first) first = std::current_exception();
        }
    }
    if (first) std::rethrow_exception(first);
}

std::shared_ptr<std::pmr::memory_resource> Runtime::pinned_memory() {
    return engine_->host_memory.pinned();
}

} // namespace yoke
