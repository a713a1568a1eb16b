#include "profiling.hpp"

#include "session.hpp"
#include "task.hpp"

#include <fmt/format.h>

namespace yoke::starpu {
namespace {

/// Times are in microseconds.
struct WorkerCounters {
    double since = 0;
    double busy = 0;
    double busy_until = 0; ///< A device's tasks overlap, and each moment counts once.
    int tasks = 0;
    double flops = 0;
};

struct BusCounters {
    double since = 0;
    Statistics::Traffic before;
};

std::atomic<bool> is_enabled{false};
std::atomic<bool> traces_from_the_start{true};
std::mutex counters_mutex;
constinit std::array<WorkerCounters, STARPU_NMAXWORKERS> worker_counters;
constinit std::array<BusCounters, std::size_t{STARPU_MAXNODES} * STARPU_MAXNODES> bus_counters;

timespec to_timespec(double microseconds) {
    const auto [seconds, nanoseconds] = std::div(static_cast<long>(microseconds * 1e3), 1'000'000'000L);
    return {seconds, nanoseconds};
}

std::pair<NodeId, NodeId> ends_of(int bus) {
    if (bus < 0 || bus >= starpu_bus_get_count()) throw UsageError{fmt::format("there is no bus {}", bus)};
    const NodeId others = session().nodes - 1;
    const NodeId source = static_cast<NodeId>(bus) / others;
    const NodeId target = static_cast<NodeId>(bus) % others;
    return {source, target < source ? target : target + 1};
}

starpu_profiling_bus_info read_bus(int bus) {
    const Statistics::Traffic traffic = runtime().statistics().traffic[ends_of(bus)];
    const double now = starpu_timing_now();
    const std::scoped_lock lock{counters_mutex};
    const BusCounters last = std::exchange(bus_counters[static_cast<std::size_t>(bus)], {now, traffic});
    return {to_timespec(last.since), to_timespec(now - last.since),
            static_cast<long long>(traffic.bytes - last.before.bytes),
            static_cast<int>(traffic.copies - last.before.copies)};
}

} // namespace

bool is_profiling() {
    return is_enabled.load(std::memory_order_relaxed) || is_bounding(); // relaxed: they guard no data
}

void start_profiling() {
    is_enabled = number_from_environment("STARPU_PROFILING").value_or(0) > 0;
    starpu_profiling_init();
    if (!traces_from_the_start) runtime().set_tracing(false);
}

void record_submission(starpu_task& task) {
    std::free(std::exchange(task.profiling_info, nullptr));
    if (!is_profiling()) return;
    if (is_bounding() || find_extras(task)) extras_of(task).counts_for_bound = is_bounding();
    task.profiling_info = static_cast<starpu_profiling_task_info*>(std::malloc(sizeof *task.profiling_info));
    if (!task.profiling_info) throw std::bad_alloc{};
    *task.profiling_info = {.submit_time = to_timespec(starpu_timing_now()), .workerid = -1};
}

void record_start(starpu_task& task) {
    if (const std::optional<WorkerId> worker = runtime().peek_current_worker())
        task.profiling_info->workerid = static_cast<int>(*worker);
    task.profiling_info->start_time = to_timespec(starpu_timing_now());
}

void record_end(starpu_task& task) {
    starpu_profiling_task_info& info = *task.profiling_info;
    const double end = starpu_timing_now();
    info.end_time = to_timespec(end);
    if (info.workerid < 0) {
        info.start_time = info.end_time;
        return;
    }
    const std::scoped_lock lock{counters_mutex};
    WorkerCounters& worker = worker_counters[static_cast<std::size_t>(info.workerid)];
    const double busy =
        std::max(0.0, end - std::max(starpu_timing_timespec_to_us(&info.start_time), worker.busy_until));
    worker.busy += busy;
    worker.busy_until = std::max(worker.busy_until, end);
    worker.flops += task.flops;
    ++worker.tasks;
    if (find_extras(task) && find_extras(task)->counts_for_bound) add_to_bound(task, busy);
}

} // namespace yoke::starpu

using namespace yoke;
using namespace yoke::starpu;

void starpu_fxt_autostart_profiling(int autostart) {
    traces_from_the_start = autostart != 0;
}

void starpu_fxt_start_profiling() {
    if (starpu_is_initialized()) runtime().set_tracing(true);
}

void starpu_fxt_stop_profiling() {
    if (starpu_is_initialized()) runtime().set_tracing(false);
}

void starpu_profiling_init() {
    for (int bus = 0; bus < starpu_bus_get_count(); ++bus) starpu_bus_get_profiling_info(bus, nullptr);
    const double now = starpu_timing_now();
    const std::scoped_lock lock{counters_mutex};
    worker_counters.fill({.since = now, .busy_until = now});
}

int starpu_profiling_status_set(int status) {
    if (status != STARPU_PROFILING_DISABLE) starpu_profiling_init();
    return is_enabled.exchange(status != STARPU_PROFILING_DISABLE);
}

int starpu_profiling_status_get() {
    return is_enabled;
}

int starpu_profiling_worker_get_info(int workerid, starpu_profiling_worker_info* info) {
    return status_of([&] {
        const std::scoped_lock lock{counters_mutex};
        const double now = starpu_timing_now();
        const WorkerCounters last =
            std::exchange(worker_counters[session().worker(workerid).info.id], {.since = now, .busy_until = now});
        if (!info) return;
        const double total = now - last.since;
        *info = {to_timespec(last.since),        to_timespec(total), to_timespec(last.busy),
                 to_timespec(total - last.busy), last.tasks,         last.flops};
    });
}

int starpu_bus_get_count() {
    return starpu_is_initialized() ? static_cast<int>(session().nodes * (session().nodes - 1)) : 0;
}

int starpu_bus_get_src(int busid) {
    return or_abort([&] { return static_cast<int>(ends_of(busid).first); });
}

int starpu_bus_get_dst(int busid) {
    return or_abort([&] { return static_cast<int>(ends_of(busid).second); });
}

int starpu_bus_get_profiling_info(int busid, starpu_profiling_bus_info* info) {
    return status_of([&] {
        const starpu_profiling_bus_info read = read_bus(busid);
        if (info) *info = read;
    });
}

void starpu_profiling_bus_helper_display_summary() {
    if (starpu_getenv_number_default("STARPU_BUS_STATS", 0) == 0) return;
    for (int bus = 0; bus < starpu_bus_get_count(); ++bus) {
        starpu_profiling_bus_info info{};
        starpu_bus_get_profiling_info(bus, &info);
        std::fprintf(stderr, "node %d to node %d: %d copies, %lld bytes\n", starpu_bus_get_src(bus),
                     starpu_bus_get_dst(bus), info.transfer_count, info.transferred_bytes);
    }
}
