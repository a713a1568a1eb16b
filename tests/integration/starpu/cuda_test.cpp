#include "fixture.hpp"
#include "support/gpu.hpp"

#include <starpu_cublas_v2.h>

namespace yoke::test {
namespace {

struct StarpuCuda : testing::Test {
    void SetUp() override {
        SKIP_WITHOUT_GPU();
        Config config = machine(2);
        config.cuda_devices = 1;
        layer.emplace(config);
        ASSERT_EQ(starpu_cuda_worker_get_count(), 1);
    }

    std::optional<Layer> layer;
};

TEST_F(StarpuCuda, SynchronousFunctionFollowsAsynchronousOnes) {
    starpu_cublas_init();
    EXPECT_NE(starpu_cublas_get_local_handle(), nullptr);
    std::vector<float> values(1 << 22, 1);
    starpu_data_handle_t vector = nullptr;
    starpu_vector_data_register(&vector, STARPU_MAIN_RAM, address_of(values[0]), values.size(), sizeof(float));
    starpu_codelet doubling{.cuda_funcs = {[](void** buffers, void* /*values*/) {
                                const float two = 2;
                                EXPECT_EQ(cublasSscal(starpu_cublas_get_local_handle(),
                                                      static_cast<int>(STARPU_VECTOR_GET_NX(buffers[0])), &two,
                                                      reinterpret_cast<float*>(STARPU_VECTOR_GET_PTR(buffers[0])), 1),
                                          CUBLAS_STATUS_SUCCESS);
                            }},
                            .cuda_flags = {STARPU_CUDA_ASYNC},
                            .nbuffers = 1,
                            .modes = {STARPU_RW}};
    starpu_codelet peeking{
        .cuda_funcs = {[](void** buffers, void* first) {
            EXPECT_EQ(cudaMemcpy(first, &first_int(buffers[0]), sizeof(float), cudaMemcpyDeviceToHost), cudaSuccess);
        }},
        .nbuffers = 1,
        .modes = {STARPU_R}};
    float first = 0;
    for (int task = 0; task < 20; ++task) EXPECT_EQ(starpu_task_insert(&doubling, STARPU_RW, vector, 0), 0);
    EXPECT_EQ(starpu_task_insert(&peeking, STARPU_R, vector, STARPU_CL_ARGS_NFREE, &first, sizeof first, 0), 0);
    starpu_data_unregister(vector);
    EXPECT_EQ(first, 0x1p20F);
    EXPECT_EQ(values.back(), 0x1p20F);
}

TEST_F(StarpuCuda, AWorkerKeepsOneStreamAndTheModesOfItsHandle) {
    static cudaStream_t stream;
    starpu_execute_on_each_worker(
        [](void* /*arg*/) {
            stream = starpu_cuda_get_local_stream();
            cublasSetPointerMode(starpu_cublas_get_local_handle(), CUBLAS_POINTER_MODE_DEVICE);
        },
        nullptr, STARPU_CUDA);
    starpu_codelet looking{.cuda_funcs = {[](void** /*buffers*/, void* /*arg*/) {
                               cublasPointerMode_t mode{};
                               cublasGetPointerMode(starpu_cublas_get_local_handle(), &mode);
                               EXPECT_EQ(mode, CUBLAS_POINTER_MODE_DEVICE);
                               EXPECT_EQ(starpu_cuda_get_local_stream(), stream);
                           }},
                           .cuda_flags = {STARPU_CUDA_ASYNC}};
    for (int task = 0; task < 20; ++task) EXPECT_EQ(starpu_task_insert(&looking, STARPU_PRIORITY, task, 0), 0);
    EXPECT_EQ(starpu_task_wait_for_all(), 0);
}

TEST_F(StarpuCuda, DataAtHomeOnTheGpuReturnsThere) {
    const std::uintptr_t memory = starpu_malloc_on_node(1, sizeof(int));
    int value = 4;
    starpu_interface_copy(address_of(value), 0, STARPU_MAIN_RAM, memory, 0, 1, sizeof value, nullptr);
    starpu_data_handle_t handle = nullptr;
    starpu_variable_data_register(&handle, 1, memory, sizeof value);
    EXPECT_EQ(starpu_task_submit(appending(handle, 2)), 0);
    starpu_data_unregister(handle);
    starpu_interface_copy(memory, 0, 1, address_of(value), 0, STARPU_MAIN_RAM, sizeof value, nullptr);
    starpu_free_on_node(1, memory, sizeof value);
    EXPECT_EQ(value, 42);
}

} // namespace
} // namespace yoke::test
