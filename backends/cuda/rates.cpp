#include "rates.hpp"

#include "check.hpp"

namespace yoke::cuda {
namespace {

constexpr double share_of_peak = 0.8;

/// The runtime does not report the bus, so this goes by the PCIe generation of the GPU's time.
double link_bytes(int major) {
    if (major >= 9) return 5e10;
    return major == 8 ? 2.5e10 : 1.2e10;
}

} // namespace

Rates nominal_rates(int ordinal) {
    const auto attribute = [ordinal](cudaDeviceAttr which) {
        int value = 0;
        succeeded(cudaDeviceGetAttribute(&value, which, ordinal));
        return value;
    };
    // A rate of 0 would make the GPU look infinitely slow, so what it does not report gets a modest value.
    const auto positive = [&](cudaDeviceAttr which, double otherwise) {
        const int value = attribute(which);
        return value > 0 ? value : otherwise;
    };
    const int major = attribute(cudaDevAttrComputeCapabilityMajor);
    const int version = 10 * major + attribute(cudaDevAttrComputeCapabilityMinor);

    const double single_lanes = major == 7 || version == 60 || version == 80 ? 64 : 128;
    const double double_lanes = single_lanes / positive(cudaDevAttrSingleToDoublePrecisionPerfRatio, 32);
    const double tensor_gain = version == 80 || version == 90 ? 2 : 1;
    const double lane_cycles =
        positive(cudaDevAttrMultiProcessorCount, 1) * double_lanes * positive(cudaDevAttrClockRate, 1e6) * 1e3;
    const double bus_bytes =
        positive(cudaDevAttrGlobalMemoryBusWidth, 256) / 8 * positive(cudaDevAttrMemoryClockRate, 2e6) * 1e3;

    // A lane does a multiplication and an addition in each cycle, and the bus moves data on both clock edges.
    return {.flops = share_of_peak * 2 * lane_cycles * tensor_gain,
            .memory_bytes = share_of_peak * 2 * bus_bytes,
            .link_bytes = link_bytes(major),
            .launch_seconds = 3e-6,
            .transfer_seconds = 5e-6};
}

} // namespace yoke::cuda
