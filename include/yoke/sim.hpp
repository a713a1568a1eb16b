#pragma once

/// @file
/// Simulated devices: memory of their own, asynchronous queues and injectable faults, with no hardware.
/// They run a codelet's CPU implementation.

#include <yoke/backend.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace yoke::sim {

inline constexpr Kind kind{"sim"};

/// What can be made to fail.
enum class Operation : std::uint8_t { kernel, upload, download, peer_copy, local_copy, allocation };

/// A group of identical sim devices.
struct Options {
    std::size_t devices = 1;
    std::size_t memory = std::size_t{1} << 30; ///< Bytes on each device. Only the pages in use take up RAM.
    std::chrono::microseconds max_delay{0};    ///< Each kernel and copy first sleeps a random time up to this.
    std::uint64_t seed = 0;                    ///< Of the delays.
    bool peer_copies = true;                   ///< If false, data between devices goes through the host.

    /// Asked as each operation starts, from several threads at once; `device` counts from 0. If it returns true, a
    /// kernel or copy ends with `DeviceError` and an allocation finds no room. It may block, to hold a queue up.
    std::function<bool(Operation operation, std::size_t device)> fails;
    /// Asked likewise, and as each kernel ends. If it returns true, the device is lost for good.
    std::function<bool(Operation operation, std::size_t device)> loses;
};

/// A backend to put in `Config::backends`:
///
///     config.backends.push_back(yoke::sim::make_backend({.devices = 2, .memory = 16 << 20}));
YOKE_API std::shared_ptr<Backend> make_backend(Options options);

} // namespace yoke::sim
