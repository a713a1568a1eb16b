# One source, built against Yoke's StarPU layer and, if it is installed, against StarPU itself.

function(starpu_bench name library has_cuda)
    add_executable(${name} tasks.cpp)
    yoke_warnings(${name})
    target_link_libraries(${name} PRIVATE ${library})
    if(YOKE_CUDA AND has_cuda)
        target_link_libraries(${name} PRIVATE bench_starpu_kernel)
        target_compile_definitions(${name} PRIVATE BENCH_HAS_KERNEL)
    endif()
endfunction()

if(YOKE_CUDA)
    add_library(bench_starpu_kernel STATIC kernel.cu)
    target_link_libraries(bench_starpu_kernel PUBLIC CUDA::cudart)
endif()

starpu_bench(bench_starpu yoke::starpu ON)
add_test(NAME Bench.starpu COMMAND bench_starpu 1000 1)
set_tests_properties(Bench.starpu PROPERTIES TIMEOUT 300 LABELS bench ENVIRONMENT YOKE_CACHE_DIR=)
if(starpu_FOUND)
    starpu_bench(bench_starpu_peer PkgConfig::starpu "${starpu_has_cuda}")
endif()
