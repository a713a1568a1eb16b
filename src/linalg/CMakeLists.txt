yoke_library(linalg)
target_include_directories(yoke_linalg PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(yoke_linalg PUBLIC yoke::yoke PRIVATE yoke_blas fmt::fmt)

if(YOKE_CUDA)
    target_compile_definitions(yoke_linalg PRIVATE YOKE_LINALG_CUDA)
    target_link_libraries(yoke_linalg PRIVATE yoke::cuda)
endif()

foreach(part dense vector sparse io random dft opencl upmem)
    add_subdirectory(${part})
endforeach()
