// A scheduling policy of one's own: checked for conformance, then used for a Cholesky factorization.

#include "cholesky_problem.hpp"
#include "support/options.hpp"
#include "support/report.hpp"

#include <yoke/linalg.hpp>
#include <yoke/scheduler.hpp>
#include <yoke/yoke.hpp>

#include <fmt/format.h>

#include <map>

namespace {

/// Gives each task to the worker that should finish it first. A worker runs its tasks by priority.
class EarliestFinish final : public yoke::SerialScheduler {
public:
    explicit EarliestFinish(yoke::Machine& machine) : machine_{&machine}, queues_(machine.workers().size()) {}

    yoke::Route push(yoke::Task task, std::optional<yoke::WorkerId> /*origin*/) override {
        yoke::WorkerId best = 0;
        double earliest = std::numeric_limits<double>::infinity();
        for (yoke::WorkerId worker = 0; worker < queues_.size(); ++worker) {
            if (!machine_->can_run(task, worker)) continue;
            const double finish =
                queues_[worker].backlog + machine_->transfer_time(task, worker) + machine_->run_time(task, worker);
            if (finish < earliest) std::tie(best, earliest) = std::pair{worker, finish};
        }
        task.note() = static_cast<float>(machine_->run_time(task, best));
        queues_[best].backlog += task.note();
        queues_[best].tasks.emplace(task.priority(), task);
        machine_->prefetch(task, best);
        return yoke::Route::only(best);
    }

    yoke::Task pop(yoke::WorkerId worker) override {
        auto& tasks = queues_[worker].tasks;
        return tasks.empty() ? yoke::Task{} : tasks.extract(tasks.begin()).mapped();
    }

    void finished(yoke::Task task, yoke::WorkerId worker) override { queues_[worker].backlog -= task.note(); }

private:
    struct Queue {
        double backlog = 0; ///< Predicted seconds of the tasks that have not finished.
        std::multimap<int, yoke::Task, std::greater<>> tasks;
    };
    yoke::Machine* machine_;
    std::vector<Queue> queues_;
};

std::unique_ptr<yoke::Scheduler> make_policy(yoke::Machine& machine) {
    return std::make_unique<EarliestFinish>(machine);
}

template <class T>
bool factor(const example::Options& options) {
    const example::Stopwatch startup;
    auto config = yoke::Config::from_environment();
    config.make_scheduler = make_policy;
    yoke::Runtime rt{config};
    const std::size_t n = options.size;
    const std::size_t tile =
        options.tile > 0 ? std::min(options.tile, std::max<std::size_t>(n, 1)) : yoke::linalg::tile_size(rt, n);
    example::require_memory(example::CholeskyProblem<T>::bytes(n, tile));

    example::Report report{.name = "custom_scheduler",
                           .tile = tile,
                           .flops = std::pow(static_cast<double>(n), 3) / 3,
                           .startup_seconds = startup.seconds()};
    example::CholeskyProblem<T> problem{rt, n, tile};
    report.tolerance = problem.tolerance();
    while (report.runs.size() < options.repeat && report.ok()) {
        problem.fill();
        report.runs.push_back(example::timed(rt, [&] { yoke::linalg::cholesky(rt, problem.tiles()); }));
        report.residual = problem.residual();
    }
    report.print(options);
    return report.ok();
}

bool run(const example::Options& options) {
    const std::vector<std::string> problems = yoke::check_policy(make_policy);
    for (const std::string& problem : problems) fmt::print(stderr, "{}\n", problem);
    return problems.empty() && (options.precision == "double" ? factor<double>(options) : factor<float>(options));
}

} // namespace

int main(int argc, char** argv) {
    return example::run({"Cholesky factorization under a custom scheduling policy", {.size = 4096}, run}, argc, argv);
}
