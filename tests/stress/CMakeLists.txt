yoke_test(stress_test
    arithmetic_upmem.cpp load_test.cpp property_test.cpp program.cpp program_data.cpp program_host.cpp
    program_tasks.cpp step.cpp)
target_link_libraries(stress_test PRIVATE yoke::upmem)

if(YOKE_CUDA)
    target_sources(stress_test PRIVATE arithmetic.cu)
    target_compile_definitions(stress_test PRIVATE YOKE_TEST_CUDA)
    target_link_libraries(stress_test PRIVATE yoke::cuda)
endif()
if(YOKE_OPENCL)
    target_sources(stress_test PRIVATE arithmetic_opencl.cpp)
    target_compile_definitions(stress_test PRIVATE YOKE_TEST_OPENCL)
    target_link_libraries(stress_test PRIVATE yoke::opencl)
endif()
if(YOKE_SANITIZE) # these run for longer than they take to optimize
    target_compile_options(stress_test PRIVATE -Og)
endif()
