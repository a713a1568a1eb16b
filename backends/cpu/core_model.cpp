#include "core_model.hpp"

#include <fstream>
#include <sstream>

namespace yoke::cpu {
namespace {

constexpr double assumed_hertz = 2.5e9;
constexpr double share_of_peak = 0.85; // what a good matrix product reaches
constexpr double memory_bytes = 8e9;   // one core's share while the others stream too
constexpr double task_seconds = 1e-7;

/// Two vector units, each with a multiplication and an addition per lane where they are fused.
double flops_per_cycle() {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f")) return 32;
    if (__builtin_cpu_supports("fma")) return 16;
    return __builtin_cpu_supports("avx") ? 8 : 4;
#else
    return 8;
#endif
}

struct CpuInfo {
    std::string name = "cpu";
    double megahertz = 0;
};

/// Reads only the first processor's entry: the kernel takes its time over each one.
CpuInfo read_cpuinfo() {
    CpuInfo info;
    std::ifstream file{"/proc/cpuinfo"};
    for (std::string line; std::getline(file, line) && !line.empty();) {
        const std::size_t colon = line.find(": ");
        if (colon == std::string::npos) continue;
        const std::string value = line.substr(colon + 2);
        if (line.starts_with("model name")) info.name = value;
        if (line.starts_with("cpu MHz")) std::istringstream{value} >> info.megahertz;
    }
    return info;
}

CoreModel detect() {
    const CpuInfo info = read_cpuinfo();
    // Where the clock scales, cpuinfo shows what an idle core happens to run at.
    double kilohertz = 0;
    std::ifstream{"/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"} >> kilohertz;
    const double reported = kilohertz > 0 ? kilohertz * 1e3 : info.megahertz * 1e6;
    const double hertz = reported > 0 ? reported : assumed_hertz;
    return {info.name,
            {.flops = share_of_peak * flops_per_cycle() * hertz,
             .memory_bytes = memory_bytes,
             .launch_seconds = task_seconds}};
}

} // namespace

CoreModel core_model() {
    static const CoreModel model = detect();
    return model;
}

} // namespace yoke::cpu
