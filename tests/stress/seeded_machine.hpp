#pragma once

#include "random_program.hpp"
#include "seeded_device.hpp"

#include "runtime/virtual_time.hpp"

namespace yoke::test {

/// A machine whose shape, faults and order of events all follow from a seed. It runs the real engine on one thread:
/// at each turn the dice choose a CPU worker, a device's worker or a device's queue, and that takes one step.
class SeededMachine final : public detail::VirtualTime, public Surroundings {
public:
    explicit SeededMachine(std::uint64_t seed);
    ~SeededMachine() override;

    /// Lacks only this object, as its backend.
    [[nodiscard]] const Config& config() const { return config_; }
    [[nodiscard]] const World& world() const { return world_; }
    [[nodiscard]] std::string describe() const;
    /// Once the runtime is gone: what it did wrong or left behind, or nothing.
    [[nodiscard]] std::string objection() const;

    std::vector<std::unique_ptr<Processor>> open(const Config& config, std::span<const WorkerInfo> devices) override;
    [[nodiscard]] double now() const override { return world_.now; }
    bool run_until(const std::function<bool()>& enough) override;
    [[nodiscard]] double cpu_seconds(detail::Task& /*task*/) const override { return tick_; }
    [[nodiscard]] bool computes() const override { return true; }

    void pass_time() override;
    bool settle() override;
    [[nodiscard]] std::uint64_t faults() const override { return world_.faults; }
    [[nodiscard]] bool has_lost_a_device() const override { return world_.lost_devices > 0; }

private:
    struct Cpu {
        detail::Task* task = nullptr;
        bool has_started = false;
    };
    struct Actor {
        std::function<bool()> step; ///< Returns whether it had anything to do.
        std::size_t weight = 1;
    };

    void choose_faults();
    WorkerInfo any_device(std::size_t number);
    bool step_cpu(WorkerId id);
    bool take_turn();
    [[noreturn]] void give_up(const char* why) const;

    World world_;
    Config config_;
    double tick_;      ///< The mean length of a turn, in seconds.
    std::size_t pace_; ///< The most turns between two calls of the program.
    bool has_peer_copies_;
    std::vector<Cpu> cpus_;
    std::vector<WorkerInfo> devices_;
    std::vector<SeededDevice*> peers_;
    std::shared_ptr<PinnedMemory> pinned_ = std::make_shared<PinnedMemory>(world_);
    std::vector<Actor> actors_;
    std::size_t fruitless_waits_ = 0;
};

} // namespace yoke::test
