yoke_test(integration_test
    cholesky_test.cpp config_test.cpp data_test.cpp device_test.cpp failure_test.cpp memory_test.cpp
    partition_test.cpp task_test.cpp waiting_test.cpp)
target_include_directories(integration_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(integration_test PRIVATE yoke::linalg yoke_blas)

if(YOKE_CUDA)
    yoke_test(cuda_test cuda_test.cu)
    target_include_directories(cuda_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(cuda_test PRIVATE yoke::cuda yoke::linalg)
endif()
