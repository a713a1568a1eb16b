#include "discovery.hpp"

#include "describe.hpp"

#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <mutex>
#include <set>

namespace yoke::opencl {
namespace {

std::vector<std::filesystem::path> files_matching(const char* pattern) {
    glob_t matches{};
    glob(pattern, GLOB_BRACE | GLOB_NOSORT, nullptr, &matches);
    const std::unique_ptr<glob_t, decltype(&globfree)> owner{&matches, globfree};
    return {matches.gl_pathv, matches.gl_pathv + matches.gl_pathc};
}

/// Listing the platforms loads every driver, and some of those load a whole compiler. But a program reaches a GPU or an
/// accelerator through a device file, so without one there is nothing to find.
bool is_worth_looking(bool cuda_has_gpus) {
    const auto is_not_nvidia = [](const std::filesystem::path& node) {
        std::string vendor;
        std::ifstream{"/sys/class/drm" / node.filename() / "device/vendor"} >> vendor;
        return vendor != "0x10de";
    };
    return std::getenv("OCL_ICD_VENDORS") || (!cuda_has_gpus && !files_matching("/dev/{nvidia[0-9]*,dxg}").empty()) ||
           !files_matching("/dev/{accel/*,mali[0-9]*,kgsl-3d*,galcore}").empty() ||
           std::ranges::any_of(files_matching("/dev/dri/renderD*"), is_not_nvidia);
}

bool is_usable(const cl::Device& device) {
    const std::string version = device.getInfo<CL_DEVICE_VERSION>();
    return device.getInfo<CL_DEVICE_AVAILABLE>() == CL_TRUE &&
           device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_TRUE && !version.starts_with("OpenCL 1.0") &&
           !version.starts_with("OpenCL 1.1");
}

/// The usable devices of each platform.
std::vector<std::vector<cl::Device>> list_platforms() {
    static std::mutex mutex; // not every driver survives two threads that start it at once
    const std::scoped_lock lock{mutex};
    // Having no platform, or no device on one, is an error to OpenCL. It leaves the list empty.
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<std::vector<cl::Device>> lists;
    for (const cl::Platform& platform : platforms) {
        platform.getDevices(CL_DEVICE_TYPE_ALL, &lists.emplace_back());
        std::erase_if(lists.back(), std::not_fn(is_usable));
    }
    return lists;
}

} // namespace

std::vector<Candidate> find_devices(const Config& config, std::span<const WorkerInfo> driven) {
    std::set<std::string> taken;
    for (const WorkerInfo& worker : driven) taken.insert(worker.bus_address);
    taken.erase("");
    if (!config.opencl_devices && !is_worth_looking(!taken.empty())) return {};

    std::vector<cl::Device> free;
    std::vector<cl::Device> contested;
    std::vector<cl::Device> cpus;
    std::set<std::string> seen;
    for (const std::vector<cl::Device>& devices : list_platforms()) {
        // A vendor's own backend that has some of these GPUs has left the rest on purpose, as for other processes.
        const bool has_own_backend =
            std::ranges::any_of(devices, [&](const cl::Device& device) { return taken.contains(bus_address(device)); });
        for (const cl::Device& device : devices) {
            const std::string address = bus_address(device);
            const bool is_repeat = !address.empty() && !seen.insert(address).second;
            std::vector<cl::Device>& gpus = has_own_backend || is_repeat ? contested : free;
            (is_cpu_device(device) ? cpus : gpus).push_back(device);
        }
    }

    std::vector<Candidate> candidates;
    const auto take_share_of = [&, share = config.device_share](std::span<const cl::Device> devices) {
        if (devices.empty()) return;
        for (const cl::Device& device : devices.subspan(share.first(devices.size()), share.size(devices.size())))
            candidates.push_back({device, share.sharers(devices.size())});
    };
    take_share_of(free);
    if (config.opencl_devices) {
        take_share_of(contested);
        take_share_of(cpus);
    }
    return candidates;
}

} // namespace yoke::opencl
