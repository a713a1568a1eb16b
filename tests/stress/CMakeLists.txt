yoke_test(stress_test
    arithmetic_upmem.cpp deterministic_test.cpp load_test.cpp property_test.cpp program.cpp program_data.cpp
    program_host.cpp program_replay.cpp program_tasks.cpp seeded_device.cpp seeded_machine.cpp soak_test.cpp
    step.cpp)
target_include_directories(stress_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(stress_test PRIVATE yoke::upmem ${CMAKE_DL_LIBS})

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
option(YOKE_LONG_RUNS "Optimize stress_test, for a million graphs or a long soak" OFF)
if(YOKE_LONG_RUNS)
    target_compile_options(stress_test PRIVATE -O1)
elseif(YOKE_SANITIZE) # these run for longer than they take to optimize
    target_compile_options(stress_test PRIVATE -Og)
endif()
