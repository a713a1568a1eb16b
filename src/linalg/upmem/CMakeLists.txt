target_sources(yoke_linalg PRIVATE spmv_dpu.cpp vector_dpu.cpp)
target_compile_definitions(yoke_linalg PRIVATE YOKE_LINALG_UPMEM)

# A rule builds a file only for the targets of its own folder.
add_library(yoke_linalg_dpu STATIC)
set_target_properties(yoke_linalg_dpu PROPERTIES LINKER_LANGUAGE CXX)
function(linalg_dpu_kernel name source element)
    yoke_dpu_kernel(yoke_linalg_dpu ${name} SOURCE dpu/${source}
                    OPTIONS -DELEMENT=${element} -I${PROJECT_SOURCE_DIR}/include)
endfunction()
linalg_dpu_kernel(dpu_saxpy axpy.c float)
linalg_dpu_kernel(dpu_daxpy axpy.c double)
linalg_dpu_kernel(dpu_scan32 scan.c uint32_t)
linalg_dpu_kernel(dpu_scan64 scan.c uint64_t)
linalg_dpu_kernel(dpu_sspmv spmv.c float)
linalg_dpu_kernel(dpu_dspmv spmv.c double)

target_include_directories(yoke_linalg SYSTEM PRIVATE $<TARGET_PROPERTY:yoke_linalg_dpu,INCLUDE_DIRECTORIES>)
target_link_libraries(yoke_linalg PRIVATE yoke::upmem yoke_linalg_dpu)
