#include "hardware.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

namespace yoke::sim {
namespace {

const char* name_of(Operation operation) {
    switch (operation) {
    case Operation::kernel: return "kernel";
    case Operation::upload: return "upload";
    case Operation::download: return "download";
    case Operation::peer_copy: return "peer copy";
    case Operation::local_copy: return "local copy";
    case Operation::allocation: break;
    }
    return "allocation";
}

Operation operation_of(Direction direction) {
    switch (direction) {
    case Direction::upload: return Operation::upload;
    case Direction::download: return Operation::download;
    case Direction::peer: return Operation::peer_copy;
    case Direction::local: break;
    }
    return Operation::local_copy;
}

} // namespace

Hardware::Hardware(Options options) : options_{std::move(options)}, lost_(options_.devices) {
    for (std::size_t device = 0; device < options_.devices; ++device) memories_.emplace_back(options_.memory);
}

bool Hardware::loses(Operation operation, std::size_t device) const {
    if (!is_lost(device) && options_.loses && options_.loses(operation, device)) lost_[device] = true;
    return is_lost(device);
}

bool Hardware::fails(Operation operation, std::size_t device) const {
    return loses(operation, device) || (options_.fails && options_.fails(operation, device));
}

void Hardware::start(Operation operation, std::size_t device) const {
    if (!fails(operation, device)) return;
    throw DeviceError{fmt::format("a simulated device failed: injected {} fault", name_of(operation))};
}

bool Hardware::on_peer_of(std::size_t device, const std::byte* address, std::size_t bytes) const {
    for (std::size_t peer = 0; peer < memories_.size(); ++peer) {
        if (peer != device && memories_[peer].contains(address, bytes)) return !loses(Operation::peer_copy, peer);
    }
    return false;
}

const char* Hardware::objection(const Copy& copy, std::size_t device) const {
    if (copy.height > 1 && (copy.to_pitch < copy.width || copy.from_pitch < copy.width)) return "its rows overlap";
    const std::size_t to_extent = (copy.height - 1) * copy.to_pitch + copy.width;
    const std::size_t from_extent = (copy.height - 1) * copy.from_pitch + copy.width;
    const DeviceMemory& own = memories_[device];

    if (copy.direction == Direction::download) {
        if (!pinned_->contains(copy.to, to_extent)) return "its target is not pinned";
    } else if (!own.contains(copy.to, to_extent)) {
        return "its target is outside the device's allocations";
    }
    if (copy.direction == Direction::upload) {
        return pinned_->contains(copy.from, from_extent) ? nullptr : "its source is not pinned";
    }
    if (copy.direction == Direction::peer) {
        if (!options_.peer_copies) return "peer copies are turned off";
        return on_peer_of(device, copy.from, from_extent) ? nullptr : "its source is not on another device that works";
    }
    return own.contains(copy.from, from_extent) ? nullptr : "its source is outside the device's allocations";
}

void Hardware::copy(const Copy& copy, std::size_t device) const {
    if (copy.width == 0 || copy.height == 0) return;
    const Operation operation = operation_of(copy.direction);
    if (const char* reason = objection(copy, device)) {
        throw DeviceError{fmt::format("a simulated device refused this {}: {}", name_of(operation), reason)};
    }
    start(operation, device);
    for (std::size_t row = 0; row < copy.height; ++row) {
        std::memcpy(copy.to + row * copy.to_pitch, copy.from + row * copy.from_pitch, copy.width);
    }
}

} // namespace yoke::sim
