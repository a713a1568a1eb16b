#pragma once

#include "support/gpu.hpp"

#include <optional>
#include <string>

namespace yoke::test {

/// For tests that run on each kind of worker alone.
class OnEachProcessor : public testing::TestWithParam<std::string> {
public:
    static std::string name(const testing::TestParamInfo<std::string>& kind) { return kind.param; }

protected:
    void SetUp() override {
        Config config = GetParam() == "sim" ? machine(0, 1) : machine(2);
        if (GetParam() == "cuda") {
            SKIP_WITHOUT_GPU();
            config.cuda_devices.reset();
            config.cpus = 0;
        }
        runtime_.emplace(config);
    }

    Runtime& rt() { return *runtime_; }

private:
    std::optional<Runtime> runtime_;
};

} // namespace yoke::test
