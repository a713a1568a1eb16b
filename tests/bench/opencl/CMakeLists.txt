if(NOT YOKE_OPENCL)
    return()
endif()

bench_program(opencl plain.cpp rates.cpp)
target_link_libraries(bench_opencl PRIVATE yoke::opencl yoke::linalg)
target_include_directories(bench_opencl SYSTEM PRIVATE ${OpenCL_CXX_INCLUDE_DIR})

if(starpu_FOUND)
    check_cxx_symbol_exists(STARPU_USE_OPENCL starpu_config.h starpu_has_opencl)
endif()
if(starpu_has_opencl)
    target_sources(bench_opencl PRIVATE peer_starpu.cpp)
    target_link_libraries(bench_opencl PRIVATE PkgConfig::starpu)
endif()
target_compile_definitions(bench_opencl PRIVATE
    BENCH_HAS_STARPU_OPENCL=$<BOOL:${starpu_has_opencl}> BENCH_HAS_CUDA=$<BOOL:${YOKE_CUDA}>)
target_link_libraries(bench_opencl PRIVATE $<TARGET_NAME_IF_EXISTS:yoke::cuda>)

bench_smoke_test(opencl --tasks 200 --size 1000 --filter "chain|start|saxpy|spmv")
