#include "host.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace example {
namespace {

double available_memory() {
    double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    double value = 0;
    std::ifstream meminfo{"/proc/meminfo"};
    for (std::string word; meminfo >> word;) {
        if (word == "MemAvailable:" && meminfo >> value) bytes = value * 1024;
    }
    // A container's limit, under cgroup v2 and v1.
    for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
        if (std::ifstream{file} >> value) bytes = std::min(bytes, value);
    }
    return bytes;
}

} // namespace

void require_memory(double bytes) {
    constexpr double gibibyte = 1 << 30;
    const double available = available_memory();
    if (bytes <= available) return;
    throw yoke::CapacityError{fmt::format("this problem needs {:.4g} GiB of memory, and {:.4g} GiB are available",
                                          bytes / gibibyte, available / gibibyte)};
}

bool has_cpu_workers(const yoke::Runtime& rt) {
    return !rt.workers().front().is_device();
}

void parallel_for(yoke::Runtime& rt, std::size_t count, const std::function<void(std::size_t)>& body) {
    for (std::size_t index = 0; index < count; ++index) {
        if (has_cpu_workers(rt)) {
            rt.submit([&body, index] { body(index); }, yoke::OnKind{yoke::cpu::kind});
        } else {
            body(index);
        }
    }
    rt.wait();
}

} // namespace example
