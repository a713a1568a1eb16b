#pragma once

// Stands between Yoke and the OpenCL loader, so that whatever device the machine has can pose as others.

#include "support/helpers.hpp"

#include <yoke/opencl.hpp>

#include <map>
#include <set>

namespace yoke::test {

struct Driver {
    /// Replaces what every device answers to a query.
    template <class T>
    void answer(cl_device_info query, const T& value) {
        const auto bytes = std::as_bytes(std::span{&value, 1});
        answers[query] = {bytes.begin(), bytes.end()};
    }

    std::map<cl_device_info, std::vector<std::byte>> answers; ///< An empty one refuses the query.
    std::map<cl_mem, std::set<cl_command_queue>> uploaders;   ///< The queues with writes that did not block.
    std::size_t platform_listings = 0;
    std::size_t compilations = 0;
    bool withholds_binaries = false;
    bool refuses_binaries = false;
    bool fails_events = false;
    std::optional<cl_command_type> fails_only; ///< Such commands end badly, and the markers behind them do not.
};

/// Change it only while no task is pending.
Driver& driver();

/// The best OpenCL device, and some CPU workers.
inline Config opencl_machine(std::size_t cpus = 1) {
    Config config = machine(cpus);
    config.opencl_devices = 1;
    return config;
}

struct Opencl : testing::Test {
    void SetUp() override {
        if (Runtime{opencl_machine()}.workers().size() == 1) GTEST_SKIP() << "this machine has no OpenCL device";
        driver() = {};
    }
    void TearDown() override { driver() = {}; }
};

using OpenclBody = std::function<void(opencl::Context&, DeviceSpan<int>)>;

/// Submits a task that only an OpenCL device can run.
inline void submit_opencl(Runtime& rt, const Vector<int>& data, OpenclBody body) {
    rt.submit(Codelet{"body", on_opencl(std::move(body))}, read_write(data));
}

} // namespace yoke::test
