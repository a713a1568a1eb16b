yoke_library(linalg cholesky.cpp cpu_kernels.cpp tile_size.cpp)
target_link_libraries(yoke_linalg PUBLIC yoke::yoke PRIVATE yoke_blas fmt::fmt)

if(YOKE_CUDA)
    target_sources(yoke_linalg PRIVATE cuda_kernels.cpp cuda_trsm.cu)
    target_compile_definitions(yoke_linalg PRIVATE YOKE_LINALG_CUDA)
    target_link_libraries(yoke_linalg PRIVATE yoke::cuda)
endif()
