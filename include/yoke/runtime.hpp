#pragma once

#include <yoke/array.hpp>
#include <yoke/bundle.hpp>
#include <yoke/config.hpp>
#include <yoke/detail/closure.hpp>
#include <yoke/dynamic.hpp>
#include <yoke/error.hpp>
#include <yoke/future.hpp>
#include <yoke/guard.hpp>
#include <yoke/matrix.hpp>
#include <yoke/pinned_allocator.hpp>
#include <yoke/recording.hpp>
#include <yoke/scalar.hpp>
#include <yoke/statistics.hpp>
#include <yoke/tag.hpp>
#include <yoke/vector.hpp>

namespace yoke {

/// A borrowed array: a pointer, to const if tasks will only read it.
struct Borrowed {
    template <class T>
    Borrowed(T* pointer) : address{const_cast<std::remove_const_t<T>*>(pointer)}, read_only{std::is_const_v<T>} {}

    void* address;
    bool read_only;
};

namespace detail {
struct ReductionMethods {
    std::function<void(const Binding&)> identity;
    /// Makes a submission that combines its second operand into its first, and passes it to `use`.
    std::function<void(const std::function<void(Submission&)>& use)> combiner;
};

/// The engine compares sizes; only the layouts know that 2 by 3 is not 3 by 2.
template <class From, class To>
bool have_one_shape(const From& from, const To& to) {
    if constexpr (requires { from.rows == to.rows; }) return from.rows == to.rows;
    if constexpr (requires { from.extents == to.extents; }) return from.extents == to.extents;
    return true;
}

template <class T>
inline constexpr bool is_view = false;
template <class T, std::size_t Extent>
inline constexpr bool is_view<std::span<T, Extent>> = true;
template <class T, Space S>
inline constexpr bool is_view<MatrixView<T, S>> = true;
template <class T>
inline constexpr bool is_view<DeviceSpan<T>> = true;
} // namespace detail

/// Runs tasks on the machine's cores and devices, with the result of running them in submission order.
/// Any thread may call any member, and tasks may submit tasks.
class YOKE_API Runtime {
public:
    /// Uses every core and device this process may use, as the `YOKE_*` variables say.
    Runtime();
    /// Reads no `YOKE_*` variable. Throws `ConfigError` for a bad field, or hardware that cannot be had.
    explicit Runtime(const Config& config);
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    /// Finishes all tasks, writes borrowed data back, and prints the errors that nobody collected.
    ~Runtime();

    /// @name Borrowing the caller's memory
    /// The memory must outlive the handle. Between `wait` and the next submission it can be read directly; writing it
    /// takes `acquire`. Pinned and managed memory is recognised. Null or overlapping memory is a `UsageError`.
    /// @{
    template <Element T>
        requires(!detail::is_view<std::remove_const_t<T>>)
    [[nodiscard]] Scalar<T> borrow(T& value) {
        return borrow(ScalarLayout<T>{}, {&value});
    }
    template <Element T, std::size_t Extent>
    [[nodiscard]] Vector<T> borrow(std::span<T, Extent> values) {
        return borrow(VectorLayout<T>{values.size()}, {values.data()});
    }
    template <Element T>
    [[nodiscard]] Matrix<T> borrow(MatrixView<T> values) {
        return borrow(MatrixLayout<T>{values.rows(), values.cols(), values.ld()}, {values.data()});
    }
    /// Memory on the device `home`. No work on it may be in flight.
    template <Element T>
    [[nodiscard]] Vector<T> borrow(DeviceSpan<T> values, WorkerId home) {
        return borrow(VectorLayout<T>{values.size()}, {values.data()}, home);
    }
    /// Any layout, given one array for each of its parts.
    template <Layout L>
    [[nodiscard]] HandleFor<L> borrow(L layout, std::initializer_list<Borrowed> arrays,
                                      std::optional<WorkerId> home = std::nullopt) {
        return borrow(std::move(layout), std::span{arrays}, home, Overlap::none);
    }
    /// With `Overlap::unchecked`, the memory may overlap other memory that is so borrowed, or const.
    template <Layout L>
    [[nodiscard]] HandleFor<L> borrow(L layout, std::span<const Borrowed> arrays, std::optional<WorkerId> home,
                                      Overlap overlap) {
        return HandleFor<L>{borrow_erased(detail::erase_layout(std::move(layout)), arrays, home, overlap)};
    }
    /// @}

    /// @name Data that Yoke owns
    /// It must be written before it is read.
    /// @{
    template <Element T>
    [[nodiscard]] Scalar<T> scalar() {
        return create(ScalarLayout<T>{});
    }
    template <Element T>
    [[nodiscard]] Vector<T> vector(std::size_t size, Placement placement = {}) {
        return create(VectorLayout<T>{size}, placement);
    }
    template <Element T>
    [[nodiscard]] Matrix<T> matrix(std::size_t rows, std::size_t cols, Placement placement = {}) {
        return create(MatrixLayout<T>{rows, cols}, placement);
    }
    template <Element T, std::size_t N>
    [[nodiscard]] Array<T, N> array(const std::array<std::size_t, N>& extents, Placement placement = {}) {
        return create(ArrayLayout<T, N>{extents}, placement);
    }
    /// Separate, contiguous tiles of `tile` by `tile`; those on the last row and column may be smaller.
    template <Element T>
    [[nodiscard]] TiledMatrix<T> tiled_matrix(std::size_t rows, std::size_t cols, std::size_t tile,
                                              Placement placement = {}) {
        static_cast<void>(MatrixLayout<T>{rows, cols}.parts()); // refuses a size that overflows
        auto row_ranges = Blocks::of_size(tile).cut(rows);
        auto col_ranges = Blocks::of_size(tile).cut(cols);
        std::vector<Matrix<T>> tiles;
        tiles.reserve(row_ranges.size() * col_ranges.size());
        for (const Range col : col_ranges) {
            for (const Range row : row_ranges) tiles.push_back(matrix<T>(row.count, col.count, placement));
        }
        return {std::move(row_ranges), std::move(col_ranges), std::move(tiles)};
    }
    [[nodiscard]] Token token();
    template <Layout L>
    [[nodiscard]] HandleFor<L> create(L layout, Placement placement = {}) {
        return HandleFor<L>{create_erased(detail::erase_layout(std::move(layout)), placement)};
    }
    template <class T>
    [[nodiscard]] PinnedAllocator<T> pinned_allocator() {
        return PinnedAllocator<T>{pinned_memory()};
    }
    /// @}

    /// @name Tasks
    /// @{

    /// Submits a call of `body`, a callable or a `Codelet`. Of `args`, accesses reach the body as views, options
    /// are left out, and the rest are passed by value. With the window full, waits for room before it returns.
    template <class Body, class... Args>
    void submit(Body&& body, Args&&... args) {
        detail::Submission submission;
        detail::build(submission, send(), detail::Discard{}, std::forward<Body>(body), std::forward<Args>(args)...);
    }

    /// Submits a task that was put together at run time.
    template <class State>
    void submit_dynamic(DynamicTask<State>& task) {
        send()(task.submission());
    }

    /// As `submit`, with a future for this one task and for what its body returns.
    template <class Body, class... Args>
    [[nodiscard]] Future<detail::ResultOf<Body, Args...>> async(Body&& body, Args&&... args) {
        using Result = detail::ResultOf<Body, Args...>;
        detail::Submission submission;
        Future<void> done = attach_future(submission);
        if constexpr (std::is_void_v<Result>) {
            detail::build(submission, send(), detail::Discard{}, std::forward<Body>(body), std::forward<Args>(args)...);
            return done;
        } else {
            auto value = std::make_shared<std::optional<Result>>();
            detail::build(submission, send(), value, std::forward<Body>(body), std::forward<Args>(args)...);
            return {std::move(done), std::move(value)};
        }
    }

    /// Runs `body` once on each worker that has an implementation of it, and waits for those runs.
    template <class Body, class... Args>
    void run_on_each_worker(const Body& body, const Args&... args) {
        std::vector<Completion> runs;
        for (const WorkerInfo& worker : workers()) {
            if (detail::implements<Body>(worker.runs)) runs.push_back(async(body, args..., OnWorker{worker.id}));
        }
        wait_for_each(runs);
    }

    /// Calls `submit_tasks`, and keeps the tasks that it submits in place of running them. It must not wait for data.
    [[nodiscard]] Recording record(const std::function<void()>& submit_tasks);
    /// Has the effect of submitting the recorded tasks now. They start once the last replay of them has ended.
    void replay(const Recording& recording);

    /// Waits for all tasks, and leaves borrowed memory current. Rethrows the first failure not yet collected.
    void wait();
    /// As `wait`, but leaves all data where it is.
    void wait_for_tasks();
    /// Waits for the tasks that write `data`, rethrows their failure, and leaves its memory current if borrowed.
    void wait(const Handle& data);
    /// Where the failures began that the last throwing `wait`, `acquire` or future reported; the thrown one is first.
    [[nodiscard]] std::vector<FailureInfo> last_failures() const;

    [[nodiscard]] Tag tag(std::string name = "unnamed");
    [[nodiscard]] Bundle bundle();

    /// Stops workers from starting tasks until as many calls of `resume`. Running tasks finish.
    void pause();
    void resume();

    /// The tasks that have been submitted and are not over, with the steps that Yoke has added.
    [[nodiscard]] std::size_t pending_tasks() const;
    /// Whether no worker has anything to do at this moment, though tasks may be pending.
    [[nodiscard]] bool is_idle() const;
    /// Changes `Config::window`.
    void set_window(std::size_t tasks);
    /// @}

    /// @name Host access and data movement
    /// @{

    /// Waits for the earlier tasks that conflict with `access`, rethrows a failure that reached the data, and makes
    /// the host copy current. Later conflicting tasks wait for the guard.
    template <Layout L, Mode M>
    Guard<L, M> acquire(Access<L, M> access) {
        return Guard<L, M>{detail::acquire(own(*access.handle), M)};
    }
    /// Never waits. If only a transfer is missing it starts one, so that a later call succeeds.
    template <Layout L, Mode M>
    [[nodiscard]] std::optional<Guard<L, M>> try_acquire(Access<L, M> access) {
        detail::Lease lease = detail::try_acquire(own(*access.handle), M);
        if (!lease) return std::nullopt;
        return std::optional<Guard<L, M>>{std::in_place, std::move(lease)};
    }
    /// Calls `callback(guard)` once the data is available, on any thread. It may keep the guard, and must not block.
    template <Layout L, Mode M, std::invocable<Guard<L, M>> Callback>
    void acquire_async(Access<L, M> access, Callback callback) {
        detail::acquire_async(own(*access.handle), M,
                              [shared = std::make_shared<Callback>(std::move(callback))](detail::Lease lease) {
                                  (*shared)(Guard<L, M>{std::move(lease)});
                              });
    }

    /// Enables `reduce` access. `identity(view)` fills a worker's copy, on the host. `combine(into, from)` is a
    /// callable or codelet, and must be associative and commutative. The data's earlier contents count too.
    template <Layout L, class Identity, class Combine>
    void set_reduction(const Data<L>& data, Identity identity, Combine combine) {
        set_reduction_erased(
            data, {[identity](const detail::Binding& copy) { identity(copy.view<L, Space::host, true>()); },
                   [combine](const std::function<void(detail::Submission&)>& use) {
                       detail::Submission submission;
                       const Data<L> unbound;
                       detail::build(submission, use, detail::Discard{}, combine, read_write(unbound), read(unbound));
                   }});
    }

    /// The same for a dynamic codelet, each of whose tasks gets a copy of `state`.
    template <class State>
    void set_reduction(const Handle& data, std::function<void(AnyView)> identity, const DynamicCodelet<State>& combine,
                       State state, Name name) {
        set_reduction_erased(
            data, {[identity = std::move(identity)](const detail::Binding& copy) { identity(AnyView{copy}); },
                   [&combine, state = std::move(state), name](const std::function<void(detail::Submission&)>& use) {
                       DynamicTask<State> task{combine, state};
                       task.set(name);
                       use(task.submission());
                   }});
    }

    /// Submits a copy between data of one shape, on whichever worker is closest.
    template <Layout From, Layout To>
    void copy(const Data<From>& from, const Data<To>& to) {
        if (!detail::have_one_shape(from.layout(), to.layout()))
            throw UsageError{"cannot copy between data of different shapes"};
        copy_erased(from, to);
    }
    /// Discards the contents without writing them back. They must be written again before they are read.
    void invalidate(const Handle& data);
    /// Hint: brings the data to the worker's memory once the tasks submitted so far have written it.
    void prefetch(const Handle& data, WorkerId worker);
    /// Hint: after the tasks submitted so far, writes the data back and makes it the first to be evicted.
    void wont_use(const Handle& data);
    /// While enabled, each write on a device is followed by a copy to the host.
    void write_through(const Handle& data, bool enabled = true);
    /// Promises that borrowed memory lasts until the first `wait` after its last handle is destroyed. That destructor
    /// then only submits the write-back, so it never blocks and may run anywhere.
    void detach(const Handle& data);
    /// Whether a task submitted now could read the data: all of it has been written, and not invalidated since.
    [[nodiscard]] bool has_contents(const Handle& data) const;
    /// Whether the node has a current copy of the data, or one is on its way. Running tasks may change that at once.
    [[nodiscard]] bool is_resident(const Handle& data, NodeId node) const;
    /// Changes `Config::spill_directory`. Under a limit on host memory, it must come before any owned data.
    void spill_to(const std::string& directory);
    /// @}

    /// By id: the CPU workers, then the devices.
    [[nodiscard]] std::span<const WorkerInfo> workers() const;
    /// The worker that is running the calling task, if there is one. No other task that has asked runs on that CPU
    /// worker until this one ends or has to wait, so it can index what the program keeps for each worker.
    [[nodiscard]] std::optional<WorkerId> current_worker() const;
    /// The same without that promise, so it never waits. For logs and statistics.
    [[nodiscard]] std::optional<WorkerId> peek_current_worker() const;
    [[nodiscard]] Statistics statistics() const;

    /// @name The trace that `Config::trace` asks for
    /// @{
    /// While it is disabled, nothing is recorded. Without a trace, this does nothing.
    void set_tracing(bool enabled);
    /// Writes what has been recorded so far, as a task graph if `path` ends in `.dot`. Throws `FileError`, or
    /// `UsageError` if there is no trace.
    void write_trace(const std::string& path) const;
    /// @}

private:
    friend class Trace;

    struct Sender {
        detail::Engine* engine;
        void operator()(detail::Submission& submission) const { detail::submit(*engine, submission); }
    };
    [[nodiscard]] Sender send() const { return {engine_.get()}; }
    /// Throws `UsageError` unless `data` belongs to this runtime.
    [[nodiscard]] const detail::DataPointer& own(const Handle& data) const;

    detail::DataPointer borrow_erased(detail::LayoutPointer layout, std::span<const Borrowed> arrays,
                                      std::optional<WorkerId> home, Overlap overlap);
    detail::DataPointer create_erased(detail::LayoutPointer layout, Placement placement);
    void set_reduction_erased(const Handle& data, detail::ReductionMethods methods);
    void copy_erased(const Handle& from, const Handle& to);
    Future<void> attach_future(detail::Submission& submission);
    static void wait_for_each(const std::vector<Completion>& completions);
    std::shared_ptr<std::pmr::memory_resource> pinned_memory();

    std::shared_ptr<detail::Engine> engine_;
};

} // namespace yoke
