// Turning the arguments of `starpu_mpi_task_insert` into a task of the cluster.

#include "residence.hpp"

#include <algorithm>
#include <memory_resource>

namespace yoke::starpu_mpi {
namespace {

constexpr int reducing = STARPU_REDUX | STARPU_MPI_REDUX;

/// One operand, as the call gives it.
struct Buffer {
    starpu_data_handle_t handle; ///< Null on a rank that it does not concern.
    starpu_data_access_mode mode;
    Residence* residence;    ///< Null for such a handle, and for scratch space.
    bool goes_stale = false; ///< This rank has a copy, which the task's result will not be in.

    [[nodiscard]] bool has(int flags) const { return (mode & flags) != 0; }
    [[nodiscard]] bool has_one_owner() const { return residence && residence->rank() != STARPU_MPI_PER_NODE; }
};

/// One call. The job is locked while it exists.
class Call {
public:
    Call(const Group& group, starpu::Insertion insertion) : group_{&group}, insertion_{std::move(insertion)} {}
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
        // Only the rank that runs a task takes over its arguments.
        starpu_task* task = insertion_.task.get();
        if (!task) return;
        if (!insertion_.has_values) task->cl_arg_free = 0;
        task->callback_arg_free = task->epilogue_callback_arg_free = 0;
        task->prologue_callback_arg_free = task->prologue_callback_pop_arg_free = 0;
    }

    /// Returns false if this rank cannot know where the task runs.
    bool submit() {
        read_buffers();
        const std::optional<int> runner = choose_runner();
        if (runner == STARPU_MPI_PER_NODE) {
            if (std::ranges::any_of(buffers_, &Buffer::has_one_owner)) {
                throw UsageError{"a task that runs on every rank can use only STARPU_MPI_PER_NODE data"};
            }
            submit_here();
        } else if (runner) {
            submit_on(*runner);
        }
        return runner.has_value();
    }

    /// The task, if it is synchronous and runs here. It is waited for once the job is unlocked.
    [[nodiscard]] starpu_task* awaited() const { return awaited_; }

private:
    void read_buffers() {
        const starpu_task* task = insertion_.task.get();
        buffers_.reserve(static_cast<std::size_t>(task->nbuffers));
        for (int index = 0; index < task->nbuffers; ++index) {
            Buffer buffer{STARPU_TASK_GET_HANDLE(task, index), YOKE_STARPU_MODES(task)[index], nullptr};
            if (buffer.handle && !buffer.has(STARPU_SCRATCH)) buffer.residence = &Residence::of(buffer.handle);
            buffers_.push_back(buffer);
        }
    }

    /// By StarPU's rule, as programs give values and register data only where they expect a task to run.
    [[nodiscard]] std::optional<int> choose_runner() const {
        if (insertion_.on_node.value_or(unset) != unset) return insertion_.on_node;
        if (insertion_.on_data) return Residence::of(insertion_.on_data).rank();
        std::optional<int> writer;
        bool is_contested = false;
        for (const Buffer& buffer : buffers_) {
            if (!buffer.has(STARPU_W | STARPU_REDUX)) continue;
            if (!buffer.residence) return std::nullopt;
            const int owner = buffer.residence->rank();
            is_contested = is_contested || writer.value_or(owner) != owner;
            writer = std::min(writer.value_or(owner), owner); // `STARPU_MPI_PER_NODE` is the least
        }
        return writer == STARPU_MPI_PER_NODE || (writer && !is_contested) ? writer : rank_with_most_bytes();
    }

    [[nodiscard]] int rank_with_most_bytes() const {
        std::map<int, std::size_t> bytes{{0, 0}};
        for (const Buffer& buffer : buffers_) {
            if (!buffer.has_one_owner()) continue;
            const std::size_t journeys = (buffer.has(STARPU_R) ? 1 : 0) + (buffer.has(STARPU_W) ? 1 : 0);
            bytes[buffer.residence->rank()] += journeys * starpu_data_get_size(buffer.handle);
        }
        return std::ranges::max_element(bytes, {}, [](const auto& entry) { return entry.second; })->first;
    }

    /// Whether the cluster has to know of it. Data with no tag can still be used where it lives.
    static bool is_shared(const Buffer& buffer, int runner) {
        return buffer.has_one_owner() && (buffer.residence->tag() != unset || buffer.residence->rank() != runner);
    }

    mpi::Operand operand_of(const Buffer& buffer, int runner) {
        Residence& residence = *buffer.residence;
        const bool travels = residence.rank() != runner;
        const bool is_owner = residence.rank() == group_->rank;
        const bool takes_part = is_owner || runner == group_->rank;
        if (!buffer.has(reducing)) {
            const Mode mode = starpu::mode_of(buffer.mode);
            // The runner receives into its own handle.
            if (travels && takes_part) prepare_access(buffer.handle, is_owner ? mode : Mode::write);
            return {residence.adopted(*group_), mode};
        }
        if (travels && takes_part && (!starpu::has_reduction(buffer.handle) || starpu::is_opaque(buffer.handle))) {
            throw UsageError{"a reduction across ranks needs reduction methods, and an interface that Yoke can copy"};
        }
        return {residence.reducible(*group_), Mode::reduce};
    }

    void submit_on(int runner) {
        const int rank = group_->in_cluster(runner);
        operands_.reserve(buffers_.size());
        for (Buffer& buffer : buffers_) {
            if (!is_shared(buffer, runner)) continue;
            operands_.push_back(operand_of(buffer, runner));
            const bool changes_elsewhere = buffer.has(reducing) || (buffer.has(STARPU_W) && runner != group_->rank);
            buffer.goes_stale = changes_elsewhere && buffer.residence->has_copy(job().cluster.rank());
        }
        std::exception_ptr refusal;
        const auto submit_with = [&](std::span<const Handle> handles) {
            try {
                use_partial_results(handles, runner);
                submit_here();
            } catch (...) {
                refusal = std::current_exception();
                throw; // the cluster tells the ranks that wait for its results
            }
        };
        job().cluster.submit_outlined({.operands = operands_, .priority = insertion_.task->priority, .rank = rank},
                                      std::cref(submit_with));
        drop_copies(runner);
        if (refusal) std::rethrow_exception(refusal);
    }

    /// Away from the owner, a reduction accumulates in data of the cluster's.
    void use_partial_results(std::span<const Handle> handles, int runner) {
        if (std::ranges::none_of(buffers_, [](const Buffer& buffer) { return buffer.has(reducing); })) return;
        auto next = handles.begin();
        for (const Buffer& buffer : buffers_) {
            insertion_.data.push_back(is_shared(buffer, runner) ? *next++ : starpu::data_of(buffer.handle));
        }
    }

    /// The cluster would keep the copy that was written. Under StarPU, the owner may then write the data by itself.
    void drop_copies(int runner) {
        for (const Buffer& buffer : buffers_) {
            if (buffer.goes_stale) buffer.residence->invalidate_copy();
            if (!buffer.residence || buffer.residence->rank() == runner) continue;
            if (is_cache_enabled && !buffer.has(STARPU_W)) continue;
            // As in StarPU, the runner gives up what it received, and keeps what it only wrote.
            const bool was_received = runner == group_->rank && buffer.has(STARPU_R) && !buffer.has(reducing);
            was_received ? buffer.residence->flush() : buffer.residence->drop_copies();
        }
    }

    void submit_here() {
        starpu_task* task = insertion_.task.get();
        const bool is_synchronous = task->synchronous;
        if (is_synchronous) task->synchronous = task->detach = 0;
        starpu::submit(std::move(insertion_));
        if (is_synchronous) awaited_ = task;
    }

    std::unique_lock<std::recursive_mutex> lock_ = lock_to_plan("starpu_mpi_task_insert");
    const Group* group_;
    starpu::Insertion insertion_;
    starpu_task* awaited_ = nullptr;

    std::array<std::byte, 1024> room_; ///< Enough for most tasks, which then cost no allocation.
    std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
    std::pmr::vector<Buffer> buffers_{&memory_};
    std::pmr::vector<mpi::Operand> operands_{&memory_};
};

int insert(MPI_Comm comm, starpu_codelet* codelet, std::va_list arguments) {
    starpu_task* awaited = nullptr;
    {
        Call call{job().groups[comm], starpu::parse_insertion(codelet, arguments)};
        if (!call.submit()) return -EINVAL; // with no message, as this is how programs skip a task
        awaited = call.awaited();
    }
    return awaited ? starpu_task_wait(awaited) : 0;
}

} // namespace
} // namespace yoke::starpu_mpi

using namespace yoke::starpu_mpi;

int starpu_mpi_task_insert(MPI_Comm comm, starpu_codelet* codelet, ...) {
    std::va_list arguments;
    va_start(arguments, codelet);
    const int status = status_of([&] { return insert(comm, codelet, arguments); });
    va_end(arguments);
    return status;
}

int starpu_mpi_insert_task(MPI_Comm comm, starpu_codelet* codelet, ...)
    __attribute__((alias("starpu_mpi_task_insert")));
