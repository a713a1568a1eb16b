// The cost of each task and data feature, beside a plain task and beside StarPU's.

#include "feature.hpp"
#include "peers.hpp"

using namespace bench;

namespace {

double plain(Fixture& f) {
    return on_scalars([](auto& rt, const auto& cell) { submit_increment(rt, cell); })(f);
}

double commute(Fixture& f) {
    return on_scalars([](auto& rt, const auto& cell) { rt.submit(increment_task, yoke::commute(cell)); })(f);
}

double reduce(Fixture& f) {
    const Scalars scalars = f.scalars();
    for (const auto& scalar : scalars) {
        f.rt.set_reduction(
            scalar, [](double& sum) { sum = 0; }, [](double& into, double from) { into += from; });
    }
    return f.cost([&](std::size_t cell) { f.rt.submit(increment_task, yoke::reduce(scalars[cell])); });
}

double partitioned(Fixture& f) {
    const auto parent = f.vector();
    const auto children = parent.split(f.cells.size());
    return f.cost([&](std::size_t cell) {
        f.rt.submit([](std::span<Cell> child) { increment(child[0].value); }, yoke::read_write(children[cell]));
    });
}

/// The access modes, over many handles or all on one.
void add_modes(Suite& suite, const Shape& shape, const std::string& suffix, Load load, Load peer_load) {
    const auto row = [&](const std::string& name) {
        return Row{name + suffix, microseconds, name == "plain" ? "" : "plain" + suffix};
    };
    const auto add = [&](const std::string& name, double (*feature)(Fixture&)) {
        suite.add(row(name), {"Yoke"}, [=, &suite] {
            Fixture fixture{suite.cpu_config(), load, shape};
            return feature(fixture);
        });
    };
    [[maybe_unused]] const auto add_peer = [&](const std::string& name, const Contender& peer, auto cost) {
        suite.add(row(name), peer, [=] { return cost(shape, peer_load); });
    };

    add("plain", plain);
    add("commute", commute);
    add("reduce", reduce);
    add("partitioned", partitioned);
    if constexpr (starpu::installed) {
        const Contender peer = starpu::contender(suite.cores());
        add_peer("plain", peer, starpu::task_cost);
        add_peer("commute", peer, starpu::commute_cost);
        add_peer("reduce", peer, starpu::reduce_cost);
        add_peer("partitioned", peer, starpu::partitioned_cost);
    }
}

} // namespace

int main(int argc, char** argv) {
    std::size_t tasks = 100'000;
    std::size_t slow_tasks = 10'000;
    std::vector<std::size_t> handle_counts{1'000, 10'000, 100'000, 1'000'000};
    Suite suite{"Cost of each task and data feature"};
    suite.option("--tasks", tasks, "Tasks for each access mode");
    suite.option("--slow-tasks", slow_tasks, "Tasks for StarPU and for the other features");
    suite.option("--handles", handle_counts, "Numbers of handles under eviction");
    suite.parse(argc, argv);

    const Load load{tasks, suite.repetitions()};
    const Load slow_load{slow_tasks, suite.repetitions()};
    add_modes(suite, Shape::wide(feature_width), "", load, slow_load);
    add_modes(suite, Shape::chain(), ", one handle", load, slow_load);
    add_data_features(suite, slow_load);
    add_task_features(suite, slow_load);
    add_memory_features(suite, slow_load, handle_counts);
    return suite.run();
}
