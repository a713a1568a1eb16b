#include "simulation/virtual_device.hpp"

#include "runtime/devices/flight.hpp"

#include <fmt/format.h>

namespace yoke::simulation {

class VirtualDevice::VirtualEvent final : public Event {
public:
    bool reached() override { return recording->has_value(); }
    [[nodiscard]] double seconds_since(const Event& start) const override {
        return recording->value() - static_cast<const VirtualEvent&>(start).recording->value();
    }

    Recording recording;
};

class VirtualDevice::VirtualQueue final : public Queue {
public:
    VirtualQueue(VirtualDevice& device, Line& line) : device_{&device}, line_{&line} {}

    void launch(Launch& launch) override {
        auto& flight = static_cast<detail::Flight&>(launch);
        detail::Task& task = *flight.kernel().task;
        flight.count_as_run();
        // One thread makes all launches, each of which takes it some time.
        double& launched = device_->launcher_free_at_;
        launched = device_->timeline_->expect(std::max(launched, now()) + model().info.rates.launch_seconds);
        line_->commands.push_back({Command::Type::compute, launched, model().seconds(task), model().share(task)});
    }

    void copy(const Copy& copy) override {
        const Rates& rates = model().info.rates;
        const auto bytes = static_cast<double>(copy.width * copy.height);
        if (copy.direction == Direction::local) {
            line_->commands.push_back({Command::Type::compute, now(), 2 * bytes / rates.memory_bytes});
            return;
        }
        const double rate = copy.direction == Direction::peer ? model().peer_bytes : rates.link_bytes;
        line_->commands.push_back(
            {copy.direction == Direction::download ? Command::Type::download : Command::Type::upload, now(),
             rates.transfer_seconds + bytes / rate});
    }

    void record(Event& event) override {
        Recording& recording = static_cast<VirtualEvent&>(event).recording = std::make_shared<std::optional<double>>();
        line_->commands.push_back({.type = Command::Type::record, .recording = recording});
    }

    void wait_for(const Event& event) override {
        line_->commands.push_back(
            {.type = Command::Type::wait, .recording = static_cast<const VirtualEvent&>(event).recording});
    }

private:
    [[nodiscard]] double now() const { return device_->timeline_->now(); }
    [[nodiscard]] const Processors& model() const { return *device_->model_; }

    VirtualDevice* device_;
    Line* line_;
};

WorkerInfo VirtualDevice::describe() const {
    WorkerInfo info = model_->info;
    info.name = fmt::format("{} 0", info.kind.name()); // the engine renumbers the rest
    return info;
}

std::unique_ptr<Queue> VirtualDevice::make_queue(QueueUse use) {
    return std::make_unique<VirtualQueue>(*this, lines_.emplace_back(Line{use == QueueUse::urgent_compute}));
}

std::unique_ptr<Event> VirtualDevice::make_event(bool /*timed*/) {
    return std::make_unique<VirtualEvent>();
}

std::byte* VirtualDevice::allocate(std::size_t bytes) {
    return reinterpret_cast<std::byte*>(std::exchange(next_address_, next_address_ + bytes));
}

std::shared_ptr<std::pmr::memory_resource> VirtualDevice::pinned_memory() {
    return {std::shared_ptr<void>{}, std::pmr::new_delete_resource()};
}

bool VirtualDevice::pass_markers(Line& line) const {
    bool passed = false;
    for (; !line.commands.empty() && line.free_at <= timeline_->now(); passed = true) {
        const Command& command = line.commands.front();
        if (command.type == Command::Type::record) *command.recording = timeline_->now();
        if (!command.recording || !*command.recording) break;
        line.commands.pop_front();
    }
    return passed;
}

bool VirtualDevice::start(Command::Type unit) {
    const double now = timeline_->now();
    double& unit_free_at = unit_free_at_.at(static_cast<std::size_t>(unit));
    if (unit_free_at > now) return false;
    const auto rank = [](const Line& line) { return std::pair{!line.is_urgent, line.commands.front().issued_at}; };
    Line* next = nullptr;
    for (Line& line : lines_) {
        if (line.commands.empty() || line.free_at > now) continue;
        const Command& command = line.commands.front();
        if (command.type == unit && command.issued_at <= now && (!next || rank(line) < rank(*next))) next = &line;
    }
    if (!next) return false;
    const Command& command = next->commands.front();
    next->free_at = timeline_->expect(now + command.seconds);
    unit_free_at = timeline_->expect(now + command.seconds * command.share);
    next->commands.pop_front();
    return true;
}

bool VirtualDevice::step() {
    bool changed = false;
    for (Line& line : lines_) changed = pass_markers(line) || changed;
    if (changed) return true; // what the markers let through competes for the units too
    for (const auto unit : {Command::Type::compute, Command::Type::upload, Command::Type::download})
        changed = start(unit) || changed;
    return changed;
}

} // namespace yoke::simulation
