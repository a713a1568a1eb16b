#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace yoke {

/// A family of processors, such as "cpu" or "cuda". Each backend declares its own.
class Kind {
public:
    consteval explicit Kind(std::string_view name) : name_{name} {
        for (const char letter : name) hash_ = (hash_ ^ static_cast<unsigned char>(letter)) * fnv_prime;
    }

    [[nodiscard]] constexpr std::string_view name() const { return name_; }
    friend constexpr bool operator==(const Kind& a, const Kind& b) { return a.hash_ == b.hash_; }

private:
    static constexpr std::uint64_t fnv_prime = 0x100000001b3;
    std::string_view name_;
    std::uint64_t hash_ = 0xcbf29ce484222325;
};

namespace cpu {
inline constexpr Kind kind{"cpu"};
}

/// An index into `Runtime::workers()`. CPU workers come first.
using WorkerId = std::uint32_t;

/// A memory node: the host's memory, or one device's.
using NodeId = std::uint32_t;
inline constexpr NodeId host_node = 0;

/// Nominal rates. They give the first guess of a task's duration, until real runs refine it.
struct Rates {
    double flops = 0;            ///< Floating-point operations per second.
    double memory_bytes = 0;     ///< Bytes per second from the worker's own memory.
    double link_bytes = 0;       ///< Bytes per second to or from the host; 0 for a CPU worker.
    double launch_seconds = 0;   ///< The duration of an empty task.
    double transfer_seconds = 0; ///< The duration of an empty transfer.
};

/// One CPU core or one device.
struct WorkerInfo {
    WorkerId id = 0;
    NodeId node = host_node;
    Kind kind = cpu::kind;
    Kind runs = cpu::kind;  ///< Whose implementations it runs: a sim device runs the CPU's.
    std::string name;       ///< Unique in a runtime, such as "cuda 0".
    std::string model;      ///< Equal for identical hardware, which shares its cost model.
    std::size_t memory = 0; ///< Bytes that Yoke may use on a device; 0 for a CPU worker.
    unsigned numa_node = 0;
    Rates rates;
    std::size_t largest_allocation = SIZE_MAX; ///< The most bytes that one handle may take on a device.
    bool has_doubles = true;                   ///< Whether it computes in double precision.
    std::string bus_address;                   ///< Such as "0000:3b:00", for a device on the PCI bus.
    std::size_t granule = 1; ///< On a device, each array is padded to a multiple of this many elements.

    [[nodiscard]] bool is_device() const { return node != host_node; }
};

} // namespace yoke
