# One source, built against Yoke's StarPU layer and, if it is installed, against StarPU itself.

function(starpu_bench name library has_cuda)
    bench_executable(${name} tasks.cpp)
    target_link_libraries(bench_${name} PRIVATE ${library} $<TARGET_NAME_IF_EXISTS:bench_kernels>)
    target_compile_definitions(bench_${name} PRIVATE BENCH_HAS_KERNELS=$<AND:$<BOOL:${YOKE_CUDA}>,$<BOOL:${has_cuda}>>)
endfunction()

starpu_bench(starpu yoke::starpu ON)
bench_smoke_test(starpu --tasks 1000)
if(starpu_FOUND)
    starpu_bench(starpu_peer PkgConfig::starpu "${starpu_has_cuda}")
endif()
