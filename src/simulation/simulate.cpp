#include <yoke/simulation.hpp>

#include "runtime/virtual_time.hpp"
#include "simulation/virtual_device.hpp"

#include <thread>

namespace yoke {
namespace simulation {
namespace {

using detail::Task;

class VirtualCpu final : public Processor {
public:
    explicit VirtualCpu(const Processors& model) : model_{&model} {}

    [[nodiscard]] WorkerInfo describe() const override {
        WorkerInfo info = model_->info;
        info.name = "cpu 0"; // the engine renumbers the rest
        return info;
    }
    void attach_thread() override {}

private:
    const Processors* model_;
};

class Simulator final : public detail::VirtualTime {
public:
    explicit Simulator(Description machine) : machine_{std::move(machine)}, cpus_(machine_.cpus.count) {}

    std::vector<std::unique_ptr<Processor>> open(const Config& /*config*/,
                                                 std::span<const WorkerInfo> /*devices*/) override {
        std::vector<std::unique_ptr<Processor>> processors;
        std::generate_n(std::back_inserter(processors), cpus_.size(),
                        [this] { return std::make_unique<VirtualCpu>(machine_.cpus); });
        for (const Processors& model : machine_.devices) {
            for (std::size_t index = 0; index < model.count; ++index) {
                auto device = std::make_unique<VirtualDevice>(model, timeline_);
                devices_.push_back(device.get());
                processors.push_back(std::move(device));
            }
        }
        return processors;
    }

    [[nodiscard]] double now() const override { return timeline_.now(); }
    [[nodiscard]] double cpu_seconds(Task& task) const override {
        return machine_.cpus.info.rates.launch_seconds + machine_.cpus.seconds(task);
    }
    [[nodiscard]] bool computes() const override { return false; }

    bool run_until(const std::function<bool()>& enough) override {
        if (std::this_thread::get_id() != owner_)
            throw UsageError{"only the thread that called simulate may wait in it"};
        bool changed = false;
        while (!enough() && (step() || timeline_.advance())) changed = true;
        return changed;
    }

private:
    struct Cpu {
        Task* running = nullptr;
        double free_at = 0;
    };

    bool step() {
        bool changed = false;
        for (VirtualDevice* device : devices_) {
            while (device->step()) changed = true;
        }
        for (std::size_t index = 0; index < devices_.size(); ++index) changed = advance_device(index) || changed;
        for (WorkerId id = 0; id < cpus_.size(); ++id) changed = step_cpu(id) || changed;
        return changed;
    }

    bool step_cpu(WorkerId id) {
        Cpu& cpu = cpus_[id];
        if (cpu.free_at > now()) return false;
        const bool ended = cpu.running != nullptr;
        Task* next = ended ? end_task(id, *std::exchange(cpu.running, nullptr)) : nullptr;
        if (!next) next = find_task(id);
        if (next && start_task(id, *next)) cpu = {next, timeline_.expect(now() + cpu_seconds(*next))};
        return ended || next;
    }

    Description machine_;
    Timeline timeline_;
    std::vector<Cpu> cpus_;
    std::vector<VirtualDevice*> devices_;
    std::thread::id owner_ = std::this_thread::get_id();
};

} // namespace
} // namespace simulation

Simulation simulate(std::string_view machine_json, const std::function<void(Runtime&)>& program, const Config& config) {
    const auto simulator = std::make_shared<simulation::Simulator>(simulation::Description::parse(machine_json));
    Config settings = config;
    settings.backends = {simulator};
    settings.host_memory.reset();
    settings.cache_directory = "";
    Runtime rt{settings};
    program(rt);
    rt.wait();
    return {simulator->now(), rt.statistics(), {rt.workers().begin(), rt.workers().end()}};
}

} // namespace yoke
