// Replays as CUDA graphs, on a real GPU.

#include "support/gpu.hpp"

#include <yoke/cuda.hpp>

#include <gmock/gmock.h>

namespace yoke::test {
namespace {

using testing::Each;

class GpuReplay : public testing::Test {
protected:
    void SetUp() override {
        SKIP_WITHOUT_GPU();
        Config config = machine(1);
        config.cuda_devices = 1;
        config.device_memory = 64 * mib;
        rt.emplace(config);
        x = rt->borrow(std::span{xs});
        y = rt->borrow(std::span{ys});
    }

    void submit(auto body, const auto&... arguments) { rt->submit(Codelet{"gpu only", on_cuda(body)}, arguments...); }

    /// Submits y += factor * x.
    void add_multiple(const auto& factor) {
        submit(
            [this](cuda::Context& gpu, double a, DeviceSpan<const double> from, DeviceSpan<double> to) {
                ++calls;
                cuda::check(cublasDaxpy(gpu.blas(), static_cast<int>(to.size()), &a, from.data(), 1, to.data(), 1));
            },
            factor, read(x), read_write(y));
    }

    std::vector<double> xs = std::vector<double>(1000, 1);
    std::vector<double> ys = std::vector<double>(1000, 0);
    std::atomic<int> calls{0};
    std::optional<Runtime> rt;
    Vector<double> x;
    Vector<double> y;
};

TEST_F(GpuReplay, StopsCallingBodiesButForThoseWithParameters) {
    const Parameter<double> factor;
    const Recording step = rt->record([&] {
        for (int task = 0; task < 4; ++task) add_multiple(100.0);
        add_multiple(factor);
        add_multiple(1000.0);
    });
    for (int round = 0; round < 10; ++round) {
        factor.set(round);
        rt->replay(step);
    }
    rt->wait();
    EXPECT_THAT(ys, Each(14045));
    EXPECT_EQ(calls, 2 * 4 + 10 + 11) << "the last task is too short for a graph, and was tried once";
}

TEST_F(GpuReplay, FollowsDataThatTheHostChangesOrThatMoves) {
    const Recording step = rt->record([&] { add_multiple(1.0); });
    std::vector<Vector<double>> others;
    for (int round = 1; round <= 4; ++round) {
        std::ranges::fill(*rt->acquire(write(x)), round);
        for (int again = 0; again < 3; ++again) rt->replay(step);
        // These take all of the GPU's memory, and some stay in the places that they found.
        for (int block = 0; block < 9; ++block) {
            submit(
                [](cuda::Context& gpu, DeviceSpan<double> all) {
                    cuda::check(cudaMemsetAsync(all.data(), 0, all.size() * sizeof(double), gpu.stream()));
                },
                write(others.emplace_back(rt->vector<double>(mib))));
        }
        rt->wait();
    }
    EXPECT_THAT(ys, Each(30));
    EXPECT_GT(rt->statistics().evictions, 0U);
}

TEST_F(GpuReplay, RunsBodiesThatCannotBeCaptured) {
    std::vector<double> seen;
    int inspections = 0;
    const Recording step = rt->record([&] {
        add_multiple(1.0);
        submit(
            [&](cuda::Context& gpu, DeviceSpan<const double> values) {
                double first = 0;
                cuda::check(cudaMemcpyAsync(&first, values.data(), sizeof first, cudaMemcpyDefault, gpu.stream()));
                cuda::check(cudaStreamSynchronize(gpu.stream()));
                seen.push_back(first);
            },
            read(y));
        submit(
            [&](cuda::Context& gpu, DeviceSpan<double> values) {
                const std::vector<double> twos(values.size(), 2);
                cuda::check(cudaMemcpyAsync(values.data(), twos.data(), twos.size() * sizeof(double), cudaMemcpyDefault,
                                            gpu.stream()));
            },
            write(x));
        submit([&](cuda::Context& gpu) { static_cast<void>(gpu.status([&](int) { ++inspections; })); });
        add_multiple(10.0);
    });
    for (int round = 0; round < 4; ++round) rt->replay(step);
    rt->wait();
    EXPECT_THAT(seen, testing::ElementsAre(1, 23, 45, 67));
    EXPECT_THAT(ys, Each(87));
    EXPECT_EQ(inspections, 4);
}

} // namespace
} // namespace yoke::test
