# Benchmarks of Yoke beside whichever peers are installed. CMAKE_PREFIX_PATH says where else to look for them.

pkg_search_module(starpu QUIET IMPORTED_TARGET starpu-1.4 starpu-1.3)
find_package(OpenMP QUIET COMPONENTS CXX)
find_package(Taskflow QUIET CONFIG)

if(NOT YOKE_BUILD_EXAMPLES) # some benchmarks use their problems
    add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples EXCLUDE_FROM_ALL)
endif()

add_library(bench_suite STATIC suite.cpp report.cpp pattern.cpp sweep.cpp)
target_include_directories(bench_suite PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bench_suite PUBLIC yoke::yoke fmt::fmt PRIVATE CLI11::CLI11)
yoke_warnings(bench_suite)
# These time nothing, and CLI11 and {fmt} are slow to optimize.
set_source_files_properties(suite.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)

function(bench_peer name target)
    string(TOUPPER ${name} macro)
    target_compile_definitions(bench_suite PUBLIC BENCH_HAS_${macro}=$<TARGET_EXISTS:${target}>)
    if(TARGET ${target})
        message(STATUS "Yoke: benchmark peer: ${name}")
        target_sources(bench_suite PRIVATE peer_${name}.cpp)
        target_link_libraries(bench_suite PRIVATE ${target})
    endif()
endfunction()
bench_peer(starpu PkgConfig::starpu)
bench_peer(openmp OpenMP::OpenMP_CXX)
bench_peer(taskflow Taskflow::Taskflow)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    find_library(llvm_openmp libomp.so.5)
endif()
target_compile_definitions(bench_suite PRIVATE BENCH_PRELOADS_LLVM_OPENMP=$<BOOL:${llvm_openmp}>)
target_link_libraries(bench_suite PRIVATE ${CMAKE_DL_LIBS})

if(starpu_FOUND)
    include(CheckCXXSymbolExists)
    set(CMAKE_REQUIRED_INCLUDES ${starpu_INCLUDE_DIRS})
    check_cxx_symbol_exists(STARPU_USE_CUDA starpu_config.h starpu_has_cuda)
endif()
target_compile_definitions(bench_suite PUBLIC BENCH_HAS_STARPU_CUDA=$<BOOL:${starpu_has_cuda}>)

if(YOKE_CUDA)
    # CCCL's own package file misses the headers where conda-forge puts them.
    find_path(cudastf_include cuda/experimental/stf.cuh PATH_SUFFIXES cccl)
endif()
target_compile_definitions(bench_suite PUBLIC BENCH_HAS_CUDASTF=$<BOOL:${cudastf_include}>)

function(bench_program name)
    yoke_program(bench_${name} ${name}.cpp ${ARGN})
    target_link_libraries(bench_${name} PRIVATE bench_suite)
endfunction()

# A tiny run, whose times mean nothing, keeps a benchmark working: it checks its results.
function(bench_smoke_test name)
    add_test(NAME Bench.${name} COMMAND bench_${name} --repetitions 1 --contenders Yoke ${ARGN})
    set_tests_properties(Bench.${name} PROPERTIES TIMEOUT 300 LABELS bench)
endfunction()

bench_program(tasks)
bench_smoke_test(tasks --tasks 1000 --milliseconds 1 --width 8 --growth 1000 --markdown tasks.md --svg tasks.svg)

bench_program(features features_data.cpp features_memory.cpp features_tasks.cpp)
bench_smoke_test(features --tasks 500 --slow-tasks 500 --handles 1000)

bench_program(footprint)
bench_smoke_test(footprint --count 1000)

bench_program(scheduling graphs.cpp placement.cpp)
target_link_libraries(bench_scheduling PRIVATE yoke::linalg yoke_blas)
target_compile_definitions(bench_scheduling PRIVATE BENCH_HAS_CUDA=$<BOOL:${YOKE_CUDA}>)
add_test(NAME Bench.scheduling COMMAND bench_scheduling --repetitions 1 --tile 16 --tasks 200 --filter "^[^n]")
set_tests_properties(Bench.scheduling PROPERTIES TIMEOUT 300 LABELS bench)

if(YOKE_CUDA)
    # The descriptions are compiled in, so that the program can be moved.
    foreach(machine h100 eight_gpus)
        set(path ${PROJECT_SOURCE_DIR}/examples/machines/${machine}.json)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
        file(READ ${path} json)
        file(CONFIGURE OUTPUT ${machine}.inc CONTENT "R\"(${json})\"")
    endforeach()
    target_sources(bench_scheduling PRIVATE kernels.cu simulated.cpp)
    target_include_directories(bench_scheduling PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(bench_scheduling PRIVATE yoke::cuda yoke_dense_problems)

    bench_program(gpu kernels.cu)
    target_link_libraries(bench_gpu PRIVATE yoke::cuda)
    if(cudastf_include)
        message(STATUS "Yoke: benchmark peer: cudastf")
        # It has no kernel, so it is compiled for one architecture, and takes most of a minute even so.
        add_library(bench_cudastf OBJECT peer_cudastf.cu)
        set_target_properties(bench_cudastf PROPERTIES CUDA_ARCHITECTURES 75-virtual)
        target_compile_options(bench_cudastf PRIVATE --extended-lambda --expt-relaxed-constexpr)
        target_include_directories(bench_cudastf BEFORE PRIVATE ${cudastf_include})
        target_link_libraries(bench_cudastf PRIVATE bench_suite CUDA::cuda_driver)
        target_link_libraries(bench_gpu PRIVATE bench_cudastf)
    endif()

    bench_program(gpu_cholesky)
    target_link_libraries(bench_gpu_cholesky PRIVATE yoke::cuda yoke_dense_problems)
    if(starpu_has_cuda)
        target_sources(bench_gpu_cholesky PRIVATE peer_starpu_cholesky.cpp)
        target_link_libraries(bench_gpu_cholesky PRIVATE PkgConfig::starpu)
    endif()
endif()

foreach(part opencl dense sparse signals mpi starpu)
    add_subdirectory(${part})
endforeach()
