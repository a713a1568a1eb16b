#include "device.hpp"

#include "program.hpp"

#include <fmt/format.h>

namespace yoke::upmem {
namespace {

/// Published figures for DPUs at 350 MHz, which do floating point in software.
Rates hardware_rates(double dpus) {
    return {.flops = 2.5e6 * dpus,
            .memory_bytes = 0.6e9 * dpus,
            .link_bytes = std::min(0.1e9 * dpus, 15e9),
            .launch_seconds = 500e-6,
            .transfer_seconds = 200e-6};
}

/// The emulator runs one DPU after another, and wakes a thread for each tasklet.
Rates emulator_rates(double dpus) {
    return {.flops = 0.5e9,
            .memory_bytes = 1e9,
            .link_bytes = 1e9,
            .launch_seconds = 200e-6 * dpus,
            .transfer_seconds = 10e-6};
}

} // namespace

DpuDevice::DpuDevice(const Options& options, std::shared_ptr<Meter> meter)
    : set_{options, std::move(meter)}, mram_{set_, options} {
    const bool emulated = options.profile == emulator_profile;
    const bool simulated = options.profile.find("backend=simulator") != std::string::npos;
    const auto dpus = static_cast<double>(set_.size());
    const std::string_view maker = emulated ? emulated_model : simulated ? "simulated" : "UPMEM";
    info_ = {.kind = kind,
             .runs = kind,
             .name = "upmem 0",
             .model = fmt::format("{} DPU x {}", maker, set_.size()),
             .memory = mram_.capacity(),
             .rates = emulated ? emulator_rates(dpus) : hardware_rates(dpus),
             .granule = mram_.granule()};
    set_.meter().note_set(set_.size(), set_.ranks(), emulated || simulated);
}

} // namespace yoke::upmem
