# A user's project, built against an installed Yoke.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

find_package(yoke 0.1 REQUIRED COMPONENTS linalg sim starpu OPTIONAL_COMPONENTS cuda opencl)

add_executable(first_program first_program.cpp)
target_link_libraries(first_program PRIVATE yoke::yoke)

add_executable(all_targets all_targets.cpp)
target_link_libraries(all_targets PRIVATE yoke::linalg yoke::sim $<TARGET_NAME_IF_EXISTS:yoke::cuda>
    $<TARGET_NAME_IF_EXISTS:yoke::opencl>)

add_executable(starpu_program ../../integration/starpu/c99_test.c)
target_link_libraries(starpu_program PRIVATE yoke::starpu)

add_executable(dpu_program dpu_program.cpp)
target_link_libraries(dpu_program PRIVATE yoke::upmem)
yoke_dpu_kernel(dpu_program square_kernel SOURCE square.c TASKLETS 1)
