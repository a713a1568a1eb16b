#include "report.hpp"

#include "progress.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace example {

Run timed(yoke::Runtime& rt, const std::function<void()>& submit) {
    rt.wait();
    const yoke::Statistics before = rt.statistics();
    const Progress progress{rt};
    const Stopwatch stopwatch;
    submit();
    rt.wait();
    Run run{stopwatch.seconds(), {{"cpu", 0}, {"cuda", 0}, {"opencl", 0}, {"upmem", 0}, {"sim", 0}}};

    const yoke::Statistics after = rt.statistics();
    for (const yoke::WorkerInfo& worker : rt.workers()) {
        run.tasks_by_backend[std::string{worker.kind.name()}] += after.tasks[worker.id] - before.tasks[worker.id];
    }
    run.transferred_bytes = after.transferred_bytes - before.transferred_bytes;
    return run;
}

void Report::print(const Options& options) const {
    const Run& first = runs.at(0);
    const Run& best = *std::ranges::min_element(runs, {}, &Run::seconds);
    const auto speed = [&](const Run& run) { return run.seconds > 0 ? work / run.seconds / 1e9 : 0; };

    if (options.json) {
        nlohmann::ordered_json object{{"example", name},
                                      {"size", options.size},
                                      {"tile", tile},
                                      {"precision", options.precision},
                                      {"repeat", runs.size()},
                                      {"startup_seconds", startup_seconds},
                                      {"first_seconds", first.seconds},
                                      {"seconds", best.seconds},
                                      {rate.key, speed(best)},
                                      {"tasks_by_backend", best.tasks_by_backend},
                                      {"transferred_bytes", best.transferred_bytes},
                                      {"residual", residual},
                                      {"tolerance", tolerance},
                                      {"ok", ok()}};
        for (const Detail& detail : details) {
            std::visit([&](const auto& value) { object[detail.key] = value; }, detail.value);
        }
        // A file's name need not be UTF-8.
        fmt::print("{}\n", object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
        return;
    }

    const auto print_run = [&](const char* label, const Run& run) {
        fmt::print("{:10}{:.2f} ms, {:.1f} {}", label, run.seconds * 1e3, speed(run), rate.unit);
        for (const auto& [backend, tasks] : run.tasks_by_backend) {
            if (tasks > 0) fmt::print(", {} tasks: {}", backend, tasks);
        }
        fmt::print("\n");
    };
    fmt::print("{}: size {}, tile {}, {}\n", name, options.size, tile, options.precision);
    fmt::print("{:10}{:.2f} ms\n", "start-up", startup_seconds * 1e3);
    print_run(runs.size() > 1 ? "first" : "time", first);
    if (runs.size() > 1) print_run("best", best);
    for (const Detail& detail : details) {
        std::visit([&](const auto& value) { fmt::print("{:9} {}\n", detail.key, value); }, detail.value);
    }
    fmt::print("{:10}{:.2e} (at most {:.2e}): {}\n", "residual", residual, tolerance, ok() ? "ok" : "WRONG");
}

} // namespace example
