#include "describe.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::opencl {
namespace {

/// OpenCL reports neither lanes nor buses, so these are modest values for a device of the type.
Rates nominal_rates(const cl::Device& device, bool shares_host_memory) {
    const auto units = static_cast<double>(std::max(ask<CL_DEVICE_MAX_COMPUTE_UNITS>(device), 1U));
    const cl_uint megahertz = ask<CL_DEVICE_MAX_CLOCK_FREQUENCY>(device);
    const double unit_cycles = units * (megahertz > 0 ? megahertz : 1000) * 1e6;
    const double flops_per_cycle = is_cpu_device(device) ? 4 : shares_host_memory ? 8 : 64;
    return {.flops = unit_cycles * flops_per_cycle,
            .memory_bytes = shares_host_memory ? 1e10 : unit_cycles * 6,
            .link_bytes = shares_host_memory ? 5e9 : 1.2e10,
            .launch_seconds = 1e-5,
            .transfer_seconds = 2e-5};
}

} // namespace

std::string bus_address(const cl::Device& device) {
    cl_device_pci_bus_info_khr bus{};
    if (device.getInfo(CL_DEVICE_PCI_BUS_INFO_KHR, &bus) != CL_SUCCESS) return "";
    return fmt::format("{:04x}:{:02x}:{:02x}", bus.pci_domain, bus.pci_bus, bus.pci_device);
}

bool is_cpu_device(const cl::Device& device) {
    return (ask<CL_DEVICE_TYPE>(device) & CL_DEVICE_TYPE_CPU) != 0;
}

bool is_nvidia_device(const cl::Device& device) {
    constexpr cl_uint nvidia = 0x10DE;
    return ask<CL_DEVICE_VENDOR_ID>(device) == nvidia;
}

WorkerInfo describe_device(const cl::Device& device) {
    const bool shares_host_memory = ask<CL_DEVICE_HOST_UNIFIED_MEMORY>(device) == CL_TRUE;
    const std::size_t memory = ask<CL_DEVICE_GLOBAL_MEM_SIZE>(device);
    return {.kind = kind,
            .runs = kind,
            .model = ask<CL_DEVICE_NAME>(device),
            // It does not say how much is free. The rest is left for the driver, or for the host's copies.
            .memory = shares_host_memory ? memory / 2 : memory / 8 * 7,
            .rates = nominal_rates(device, shares_host_memory),
            .largest_allocation = ask<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(device),
            .has_doubles = ask<CL_DEVICE_DOUBLE_FP_CONFIG>(device) != 0,
            .bus_address = bus_address(device)};
}

} // namespace yoke::opencl
