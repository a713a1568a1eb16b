# A user's project. It finds an installed Yoke, unless ../parent has embedded one.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

if(NOT TARGET yoke::yoke)
    find_package(yoke 0.1 REQUIRED COMPONENTS linalg sim starpu upmem OPTIONAL_COMPONENTS cuda opencl mpi_linalg)
endif()

file(READ ../../../README.md readme)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${readme}")
file(CONFIGURE OUTPUT first_program.cpp CONTENT "@CMAKE_MATCH_1@" @ONLY)
add_executable(first_program ${PROJECT_BINARY_DIR}/first_program.cpp)
target_link_libraries(first_program PRIVATE yoke::yoke)

add_executable(all_targets all_targets.cpp)
target_link_libraries(all_targets PRIVATE yoke::linalg yoke::sim)
foreach(part cuda opencl mpi_linalg)
    if(yoke_${part}_FOUND)
        target_link_libraries(all_targets PRIVATE yoke::${part})
    endif()
endforeach()

add_executable(starpu_program ../../integration/starpu/c99_test.c)
target_link_libraries(starpu_program PRIVATE yoke::starpu)

add_executable(dpu_program dpu_program.cpp)
target_link_libraries(dpu_program PRIVATE yoke::upmem)
yoke_dpu_kernel(dpu_program square_kernel SOURCE square.c TASKLETS 1)

enable_testing()
foreach(program first_program all_targets starpu_program dpu_program)
    add_test(NAME ${program} COMMAND ${program})
    set_tests_properties(${program} PROPERTIES TIMEOUT 300 ENVIRONMENT YOKE_CACHE_DIR=)
endforeach()
set_property(TEST dpu_program APPEND PROPERTY ENVIRONMENT YOKE_DPU_PROFILE=emulator)
