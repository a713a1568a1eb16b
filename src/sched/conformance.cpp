#include <yoke/runtime.hpp>
#include <yoke/scheduler.hpp>

#include <fmt/format.h>

#include <random>
#include <thread>

namespace yoke {
namespace {

using Cell = std::uint64_t;

struct Trial {
    const char* machine;
    std::size_t cpus;
    std::size_t devices;
};

constexpr std::size_t cell_count = 24;
constexpr std::size_t words = 64;
/// More than a device holds, so that only CPUs can run its tasks.
constexpr std::size_t bulky_words = 16 * words;

constexpr auto mix = [](std::span<Cell> into, std::span<const Cell> from) { into[0] = into[0] * 31 + from[0] + 1; };
constexpr auto increase = [](std::span<Cell> cell) { cell[0] += 7; };

/// Chains, fans and commuting groups, with every kind of restriction, hint and wait, beside a sequential run.
void run_graph(Runtime& rt, bool has_cpus) {
    std::vector<std::vector<Cell>> expected(cell_count, std::vector<Cell>(words));
    if (has_cpus) expected.back().resize(bulky_words);
    std::vector<std::vector<Cell>> actual = expected;
    std::vector<Vector<Cell>> cells;
    cells.reserve(cell_count);
    for (auto& memory : actual) cells.push_back(rt.borrow(std::span{memory}));

    std::mt19937 random;
    const auto below = [&](std::size_t limit) { return random() % limit; };
    for (int step = 1; step <= 1500; ++step) {
        const std::size_t into = below(cell_count - 1);
        const std::size_t from = (into + 1 + below(cell_count - 1)) % cell_count;
        const WorkerInfo& worker = rt.workers()[below(rt.workers().size())];
        const auto submit = [&](const auto&... options) {
            rt.submit(increase, commute(cells[into]), options...);
            increase(expected[into]);
        };
        switch (below(8)) {
        case 0: submit(OnWorker{worker.id}); break;
        case 1: submit(OnKind{worker.kind}); break;
        case 2:
            submit(CanExecute{[&](const WorkerInfo& other, std::size_t) { return other.id % 2 == worker.id % 2; }});
            break;
        case 3: submit(Priority{static_cast<int>(below(7)) - 3}); break;
        case 4: submit(Flops{1e7}); break;
        default: rt.submit(mix, read_write(cells[into]), read(cells[from])); mix(expected[into], expected[from]);
        }
        if (step % 300 == 0) rt.wait(cells[into]);
    }
    rt.wait();
    if (actual != expected) throw Error{"the results differ from a sequential run"};

    // One task at a time, after the workers have gone to sleep, shows a missing wake-up.
    for (const WorkerInfo& worker : rt.workers()) {
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
        const Future<void> done = rt.async(increase, read_write(cells.front()), OnWorker{worker.id});
        // Waiting would wake all the workers.
        for (int looks = 0; !done.ready(); ++looks) {
            if (looks == 3000)
                throw Error{fmt::format("{} was not woken for a task that only it can run", worker.name)};
            std::this_thread::sleep_for(std::chrono::milliseconds{1});
        }
    }
    rt.wait();
}

} // namespace

std::vector<std::string> check_policy(const SchedulerFactory& make_policy) {
    std::vector<std::string> problems;
    for (const Trial trial :
         {Trial{"1 CPU", 1, 0}, Trial{"4 CPUs", 4, 0}, Trial{"2 CPUs and 2 devices", 2, 2}, Trial{"1 device", 0, 1}}) {
        Config config;
        config.cpus = trial.cpus;
        config.cuda_devices = 0;
        config.opencl_devices = 0;
        config.sim_devices = trial.devices;
        config.device_memory = 8 * words * sizeof(Cell);
        config.cache_directory = "";
        config.make_scheduler = make_policy;
        try {
            Runtime rt{config};
            run_graph(rt, trial.cpus > 0);
        } catch (const std::exception& error) {
            problems.push_back(fmt::format("on {}: {}", trial.machine, error.what()));
        }
    }
    return problems;
}

} // namespace yoke
