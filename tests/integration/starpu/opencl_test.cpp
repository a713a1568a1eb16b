#include "fixture.hpp"

namespace yoke::test {
namespace {

starpu_opencl_program adding;

struct StarpuOpencl : testing::Test {
    void SetUp() override {
        Config config = machine(1);
        config.opencl_devices = 1;
        layer.emplace(config);
        if (starpu_opencl_worker_get_count() == 0) GTEST_SKIP() << "there is no OpenCL device";
        const char* source = "kernel void add(global const int* from, global int* to) { to[get_global_id(0)] += "
                             "from[get_global_id(0)]; }";
        ASSERT_EQ(starpu_opencl_load_opencl_from_string(source, &adding, nullptr), 0);
    }
    void TearDown() override { starpu_opencl_unload_opencl(&adding); }

    static void add_arrays(void* from, void* to, std::size_t count) {
        cl_kernel kernel = nullptr;
        cl_command_queue queue = nullptr;
        cl_int status =
            starpu_opencl_load_kernel(&kernel, &queue, &adding, "add", starpu_worker_get_devid(starpu_worker_get_id()));
        ASSERT_EQ(status, CL_SUCCESS);
        EXPECT_EQ(starpu_opencl_set_kernel_args(&status, &kernel, sizeof from, &from, sizeof to, &to, 0), 2);
        EXPECT_EQ(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr), CL_SUCCESS);
        starpu_opencl_release_kernel(kernel);
    }

    static starpu_codelet on_opencl(starpu_opencl_func_t function) {
        return {
            .opencl_funcs = {function}, .opencl_flags = {STARPU_OPENCL_ASYNC}, .nbuffers = STARPU_VARIABLE_NBUFFERS};
    }

    std::optional<Layer> layer;
};

TEST_F(StarpuOpencl, EachArrayIsABufferOfItsOwn) {
    std::array<int, 3> keys{1, -1, 2};
    std::array<int, 2> values{10, 20};
    Pairs pairs{keys.data(), values.data(), 2, 2};
    starpu_data_handle_t handle = nullptr;
    starpu_data_register(&handle, STARPU_MAIN_RAM, &pairs, &pairs_ops());
    starpu_codelet codelet = on_opencl([](void** buffers, void* /*values*/) {
        const auto& there = *static_cast<Pairs*>(buffers[0]);
        add_arrays(there.keys, there.values, there.count);
    });
    for (int task = 0; task < 3; ++task) EXPECT_EQ(starpu_task_insert(&codelet, STARPU_RW, handle, 0), 0);
    starpu_data_unregister(handle);
    EXPECT_EQ(values, (std::array{13, 26}));
}

TEST_F(StarpuOpencl, MultiformatDataIsConvertedBothWays) {
    // On the device, a number is kept negated.
    starpu_codelet negate{.cpu_funcs = {[](void** buffers, void* /*values*/) {
                              *static_cast<int*>(STARPU_MULTIFORMAT_GET_OPENCL_PTR(buffers[0])) =
                                  -*static_cast<int*>(STARPU_MULTIFORMAT_GET_CPU_PTR(buffers[0]));
                          }},
                          .nbuffers = 1};
    starpu_codelet restore{.cpu_funcs = {[](void** buffers, void* /*values*/) {
                               *static_cast<int*>(STARPU_MULTIFORMAT_GET_CPU_PTR(buffers[0])) =
                                   -*static_cast<int*>(STARPU_MULTIFORMAT_GET_OPENCL_PTR(buffers[0]));
                           }},
                           .nbuffers = 1};
    starpu_multiformat_data_interface_ops formats{sizeof(int), sizeof(int), &negate, &restore};
    int value = 50;
    int amount = 8;
    starpu_data_handle_t handle = nullptr;
    starpu_multiformat_data_register(&handle, STARPU_MAIN_RAM, &value, 1, &formats);
    starpu_data_handle_t step = register_int(amount);
    starpu_codelet codelet = on_opencl([](void** buffers, void* /*values*/) {
        add_arrays(reinterpret_cast<void*>(STARPU_VARIABLE_GET_DEV_HANDLE(buffers[1])),
                   STARPU_MULTIFORMAT_GET_OPENCL_PTR(buffers[0]), 1);
    });
    EXPECT_EQ(starpu_task_insert(&codelet, STARPU_RW, handle, STARPU_R, step, 0), 0);
    starpu_data_unregister(handle);
    starpu_data_unregister(step);
    EXPECT_EQ(value, 42);
}

TEST_F(StarpuOpencl, BadProgramGivesAStatus) {
    starpu_opencl_program program;
    EXPECT_EQ(starpu_opencl_load_opencl_from_string("not a kernel", &program, nullptr), -EIO);
    EXPECT_EQ(starpu_opencl_load_opencl_from_file("no such file.cl", &program, nullptr), -EINVAL);
}

} // namespace
} // namespace yoke::test
