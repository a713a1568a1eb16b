#pragma once

#include "helpers.hpp"

namespace yoke::test {

/// Whether a runtime of this program can have a CUDA worker.
inline bool has_gpu() {
    static const bool found = [] {
        Config config = machine(1);
        config.cuda_devices = 1;
        return Runtime{config}.workers().back().is_device();
    }();
    return found;
}

} // namespace yoke::test

/// Ends a test, or its `SetUp`, as skipped where there is no GPU. CI knows the reason by its words.
#define SKIP_WITHOUT_GPU()                                                                                             \
    if (!yoke::test::has_gpu()) GTEST_SKIP() << "no CUDA device"
