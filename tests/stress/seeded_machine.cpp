#include "seeded_machine.hpp"

#include <yoke/scheduler.hpp>

#include <dlfcn.h>
#include <fcntl.h>

#include <filesystem>
#include <iostream>
#include <sstream>

namespace yoke::test {
namespace {

constexpr Kind seeded_kind{"seeded"};

/// The world of the machine that this thread is running, if any.
thread_local World* current_world = nullptr;

class SeededCpu final : public Processor {
public:
    [[nodiscard]] WorkerInfo describe() const override {
        return {.name = "cpu 0", .model = "seeded cpu", .rates = {1e10, 1e10, 0, 1e-7, 0}};
    }
    void attach_thread() override {}
};

} // namespace

SeededMachine::SeededMachine(std::uint64_t seed)
    : world_{~seed}, tick_{world_.one_of({1e-7, 2e-6, 1e-4})}, pace_{world_.one_of<std::size_t>({0, 2, 8, 32, 128})},
      has_peer_copies_{world_.one_in(2)} {
    const auto devices = world_.one_of<std::size_t>({0, 1, 1, 1, 2, 2, 2, 3});
    cpus_.resize(devices == 0 ? 1 + world_.below(4) : world_.below(4));
    for (std::size_t number = 0; number < devices; ++number) devices_.push_back(any_device(number));

    const std::vector<std::string> policies = policy_names();
    if (world_.one_in(2)) config_.scheduler = policies[world_.below(policies.size())];
    if (world_.one_in(4)) config_.window = 1 + world_.below(16);
    if (world_.one_in(16)) {
        config_.host_memory = max_uses * max_matrix_bytes;
        config_.spill_directory = std::filesystem::temp_directory_path();
    }
    config_.timing = world_.one_in(4);
    config_.overlaps_kernels = !world_.one_in(8);
    config_.cache_directory = "";
    if (world_.one_in(2)) choose_faults();
    current_world = &world_;
}

SeededMachine::~SeededMachine() {
    current_world = nullptr;
}

void SeededMachine::choose_faults() {
    for (std::size_t& period : world_.fault_periods) period = world_.one_of<std::size_t>({0, 0, 0, 4, 16, 64});
    // What only fails at times would let an endless retry pass.
    if (world_.one_in(8)) world_.fault_periods.at(world_.below(fault_kinds)) = 1;
    // The disk is asked for room only until it has given some.
    world_.fault_periods[static_cast<std::size_t>(Fault::disk)] = world_.below(3);
    world_.fault_periods[static_cast<std::size_t>(Fault::loss)] = world_.one_of<std::size_t>({0, 0, 16, 64});
}

WorkerInfo SeededMachine::any_device(std::size_t number) {
    const double speed = world_.one_of({1e9, 1e11, 1e13});
    WorkerInfo info{.kind = seeded_kind,
                    .name = "seeded " + std::to_string(number),
                    .model = "seeded " + std::to_string(speed),
                    .rates = {speed, speed, speed / 10, 1e-7, 1e-7}};
    // From room for the largest task and no more, to room for everything.
    info.memory = (max_uses + world_.one_of<std::size_t>({0, 0, 1, 3, 32})) * max_small_matrix_bytes;
    if (world_.one_in(4)) info.largest_allocation = 2 * max_small_matrix_bytes;
    return info;
}

std::string SeededMachine::describe() const {
    std::ostringstream text;
    text << "policy " << config_.scheduler << ", window " << config_.window << ", " << cpus_.size() << " CPUs";
    for (const WorkerInfo& device : devices_) text << ", a device of " << device.memory << " bytes";
    text << (has_peer_copies_ ? ", peer copies" : "") << (config_.host_memory ? ", spilling" : "")
         << (config_.timing ? ", timed" : "") << (config_.overlaps_kernels ? "" : ", one stream") << ", fault periods";
    for (const std::size_t period : world_.fault_periods) text << ' ' << period;
    text << "; " << world_.faults << " faults, " << world_.lost_devices << " devices lost";
    return text.str();
}

std::string SeededMachine::objection() const {
    return pinned_->allocations().empty() ? world_.objection : "pinned memory was never freed";
}

std::vector<std::unique_ptr<Processor>> SeededMachine::open(const Config& /*config*/,
                                                            std::span<const WorkerInfo> /*devices*/) {
    std::vector<std::unique_ptr<Processor>> processors;
    for (WorkerId id = 0; id < cpus_.size(); ++id) {
        processors.push_back(std::make_unique<SeededCpu>());
        actors_.push_back({[this, id] { return step_cpu(id); }});
    }
    for (std::size_t index = 0; index < devices_.size(); ++index) {
        auto device = std::make_unique<SeededDevice>(world_, devices_[index], pinned_, peers_);
        if (has_peer_copies_) peers_.push_back(device.get());
        actors_.push_back({[this, index] { return advance_device(index); }});
        for (const bool transfers : {false, true}) {
            actors_.push_back({[device = device.get(), transfers] { return device->step(transfers); }});
        }
        processors.push_back(std::move(device));
    }
    return processors;
}

/// Anything may happen between a worker's taking a task, starting it and ending it.
bool SeededMachine::step_cpu(WorkerId id) {
    auto& [task, has_started] = cpus_[id];
    if (!task) return (task = find_task(id)) != nullptr;
    if (std::exchange(has_started, false)) {
        task = end_task(id, *task);
    } else {
        has_started = start_task(id, *task);
        if (!has_started) task = nullptr;
    }
    return true;
}

/// Returns false if no actor can do anything.
bool SeededMachine::take_turn() {
    constexpr std::uint64_t too_many_turns = 10'000'000;
    // Very uneven weights, which change now and then, let one actor fall far behind the others.
    if (world_.one_in(32)) actors_[world_.below(actors_.size())].weight = world_.one_of<std::size_t>({1, 16, 256});
    world_.now += tick_ * static_cast<double>(world_.below(3));

    std::size_t total = 0;
    for (const Actor& actor : actors_) total += actor.weight;
    for (std::uint64_t tried = 0; total > 0;) {
        if (++world_.turns > too_many_turns) give_up("the workers are busy for ever");
        std::size_t index = 0;
        for (std::size_t draw = world_.below(total);; ++index) {
            const std::size_t weight = (tried >> index & 1U) != 0 ? 0 : actors_[index].weight;
            if (draw < weight) break;
            draw -= weight;
        }
        const std::uint64_t events = world_.events;
        if (actors_[index].step() || world_.events != events) {
            world_.note(index);
            fruitless_waits_ = 0;
            return true;
        }
        tried |= std::uint64_t{1} << index;
        total -= actors_[index].weight;
    }
    return false;
}

bool SeededMachine::run_until(const std::function<bool()>& enough) {
    // A full window and the runtime's destructor wait in vain a few times, and then do something about it.
    constexpr std::size_t patience = 10;
    const std::uint64_t events = world_.events;
    // A worker that finds nothing may still pass a task on to another, so one idle round is not the end.
    while (!enough()) {
        if (take_turn() || take_turn()) continue;
        if (++fruitless_waits_ > patience) give_up("the program waits, and nothing can happen");
        break;
    }
    return world_.events != events;
}

void SeededMachine::pass_time() {
    fruitless_waits_ = 0;
    for (std::size_t turns = world_.below(pace_ + 1); turns > 0 && take_turn();) --turns;
}

bool SeededMachine::settle() {
    if (world_.one_in(2)) return false;
    while (take_turn()) {
    }
    return true;
}

/// An exception could not get out, as the program's destructors would wait too.
void SeededMachine::give_up(const char* why) const {
    std::cout << "hang: " << why << " (" << describe() << ")\n" << std::flush;
    std::abort();
}

} // namespace yoke::test

/// Takes the place of the C library's, through which the pager reserves all that it will write to disk.
extern "C" int posix_fallocate(int fd, off_t offset, off_t len) {
    using namespace yoke::test;
    static const auto real = reinterpret_cast<decltype(&posix_fallocate)>(dlsym(RTLD_NEXT, "posix_fallocate"));
    return current_world && current_world->strikes(Fault::disk) ? ENOSPC : real(fd, offset, len);
}
