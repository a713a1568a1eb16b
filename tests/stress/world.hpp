#pragma once

#include "dice.hpp"

#include <array>
#include <string>

namespace yoke::test {

enum class Fault : std::uint8_t { allocation, pinning, upload, download, peer_copy, local_copy, kernel, disk, loss };
inline constexpr std::size_t fault_kinds = 9;

/// What the parts of a seeded machine share: its dice, its clock, and an account of what has happened.
struct World : Dice {
    using Dice::Dice;

    /// Whether to inject the fault now.
    bool strikes(Fault fault) {
        const std::size_t period = fault_periods.at(static_cast<std::size_t>(fault));
        if (period == 0 || !one_in(period)) return false;
        ++faults;
        return true;
    }

    /// Counts an event, and folds what tells it from others into `history`.
    void note(std::uint64_t detail) {
        ++events;
        history = (history ^ detail) * 0x100000001b3;
    }

    /// For what cannot be thrown through the engine.
    void object(const char* text) {
        if (objection.empty()) objection = text;
    }

    std::array<std::size_t, fault_kinds> fault_periods{}; ///< One operation in this many fails, or none if it is 0.
    double now = 0;
    std::uint64_t turns = 0;
    std::uint64_t events = 0;
    std::uint64_t history = 0;
    std::uint64_t faults = 0;
    std::size_t lost_devices = 0;
    std::string objection; ///< The first breach of the backend interface.
};

} // namespace yoke::test
