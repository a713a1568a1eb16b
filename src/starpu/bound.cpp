// The area bound: no schedule beats every worker being busy with tasks at their best speed.

#include "codelet.hpp"
#include "profiling.hpp"

#include <fmt/format.h>

#include <map>

namespace yoke::starpu {
namespace {

/// Tasks of one codelet and size.
struct TaskKind {
    std::size_t count = 0;
    double best_milliseconds = std::numeric_limits<double>::infinity();

    [[nodiscard]] double work() const { return static_cast<double>(count) * best_milliseconds; }
};

struct Bound {
    std::mutex mutex;
    unsigned workers = 1;
    std::map<std::pair<std::string, std::size_t>, TaskKind> kinds; ///< By name and bytes.
};

Bound& bound() {
    static auto& instance = *new Bound; // never destroyed, as tasks may run while the process exits
    return instance;
}

std::atomic<bool> is_recording{false};

/// Calls `visit(number, label, kind)` for each kind. Names are escaped, as they are the program's text.
void for_each_kind(const auto& visit) {
    or_abort([&] {
        const std::scoped_lock lock{bound().mutex};
        std::size_t number = 0;
        for (const auto& [key, kind] : bound().kinds) {
            visit(number++, fmt::format("{:?}", fmt::format("{} x {} on {} bytes", kind.count, key.first, key.second)),
                  kind);
        }
    });
}

} // namespace

bool is_bounding() {
    return is_recording.load(std::memory_order_relaxed); // it guards no data
}

void add_to_bound(const starpu_task& task, double microseconds) {
    std::size_t bytes = 0;
    for (Record* record : std::span{STARPU_TASK_GET_HANDLES(&task), buffer_count(task)}) {
        if (record->ops->get_size) bytes += record->ops->get_size(record);
    }
    const std::scoped_lock lock{bound().mutex};
    TaskKind& kind = bound().kinds[{name_of(*task.cl).text(), bytes}];
    ++kind.count;
    kind.best_milliseconds = std::min(kind.best_milliseconds, microseconds * 1e-3);
}

} // namespace yoke::starpu

using namespace yoke::starpu;

void starpu_bound_start(int /*deps*/, int /*prio*/) {
    const std::scoped_lock lock{bound().mutex};
    bound().kinds.clear();
    bound().workers = std::max(starpu_worker_get_count(), 1U);
    is_recording = true;
}

void starpu_bound_stop() {
    is_recording = false;
}

void starpu_bound_compute(double* result, double* integer_result, int /*integer*/) {
    double work = 0;
    for_each_kind(
        [&](std::size_t /*number*/, const std::string& /*label*/, const TaskKind& kind) { work += kind.work(); });
    for (double* target : {result, integer_result}) {
        if (target) *target = work / bound().workers;
    }
}

void starpu_bound_print_lp(FILE* output) {
    std::string total = "0";
    std::fputs("min: time;\n", output);
    for_each_kind([&](std::size_t number, const std::string& label, const TaskKind& kind) {
        fmt::print(output, "kind{0}: work{0} >= {1}; // {2}\n", number, kind.work(), label);
        total += fmt::format(" + work{}", number);
    });
    std::fprintf(output, "area: %u time >= %s;\n", bound().workers, total.c_str());
}

void starpu_bound_print_mps(FILE* output) {
    double least = 0;
    starpu_bound_compute(&least, nullptr, 0);
    std::fprintf(output,
                 "NAME bound\nROWS\n N cost\n G area\nCOLUMNS\n time cost 1 area %u\nRHS\n work area %.17g\nENDATA\n",
                 bound().workers, least * bound().workers);
}

void starpu_bound_print_dot(FILE* output) {
    std::fprintf(output, "digraph bound {\n  workers [label=\"%u workers\"];\n", bound().workers);
    for_each_kind([&](std::size_t number, const std::string& label, const TaskKind& kind) {
        fmt::print(output, "  kind{0} [label={1}];\n  kind{0} -> workers [label=\"{2:.3f} ms\"];\n", number, label,
                   kind.work());
    });
    std::fputs("}\n", output);
}
