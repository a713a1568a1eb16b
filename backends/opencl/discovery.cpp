#include "discovery.hpp"

#include "describe.hpp"

#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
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

/// Programs reach a GPU or an accelerator through a device file.
std::size_t count_accelerators() {
    // NVIDIA's GPUs have a render node beside the file that is counted for them.
    const auto is_not_nvidia = [](const std::filesystem::path& node) {
        std::string vendor;
        std::ifstream{"/sys/class/drm" / node.filename() / "device/vendor"} >> vendor;
        return vendor != "0x10de";
    };
    return files_matching("/dev/{nvidia[0-9]*,accel/*,dxg,mali[0-9]*,kgsl-3d*,galcore}").size() +
           static_cast<std::size_t>(std::ranges::count_if(files_matching("/dev/dri/renderD*"), is_not_nvidia));
}

/// Listing the platforms loads every driver, and some of those load a whole compiler.
bool is_worth_looking(std::size_t driven_accelerators) {
    const bool names_drivers = std::getenv("OCL_ICD_VENDORS") || std::getenv("OCL_ICD_FILENAMES");
    return names_drivers || count_accelerators() > driven_accelerators;
}

bool is_usable(const cl::Device& device) {
    const std::string version = device.getInfo<CL_DEVICE_VERSION>();
    return device.getInfo<CL_DEVICE_AVAILABLE>() == CL_TRUE &&
           device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_TRUE && !version.starts_with("OpenCL 1.0") &&
           !version.starts_with("OpenCL 1.1");
}

std::vector<cl::Device> usable_devices() {
    static std::mutex mutex; // not every driver survives two threads that start it at once
    const std::scoped_lock lock{mutex};
    // Having no platform, or no device on one, is an error to OpenCL. It leaves the list empty.
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> usable;
    for (const cl::Platform& platform : platforms) {
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        std::ranges::copy_if(devices, std::back_inserter(usable), is_usable);
    }
    return usable;
}

} // namespace

std::vector<cl::Device> find_devices(std::span<const WorkerInfo> driven, bool all) {
    std::set<std::string> taken;
    for (const WorkerInfo& worker : driven) taken.insert(worker.bus_address);
    taken.erase("");
    if (!all && !is_worth_looking(taken.size())) return {};

    std::vector<cl::Device> free;
    std::vector<cl::Device> shared; // with another backend, or with an earlier platform
    std::vector<cl::Device> cpus;
    for (const cl::Device& device : usable_devices()) {
        const std::string address = describe_device(device).bus_address;
        (is_cpu_device(device)                             ? cpus
         : address.empty() || taken.insert(address).second ? free
                                                           : shared)
            .push_back(device);
    }
    if (all) {
        free.insert(free.end(), shared.begin(), shared.end());
        free.insert(free.end(), cpus.begin(), cpus.end());
    }
    return free;
}

} // namespace yoke::opencl
