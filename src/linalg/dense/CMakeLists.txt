target_sources(yoke_linalg PRIVATE cholesky.cpp cpu_kernels.cpp tile_size.cpp)
if(YOKE_CUDA)
    target_sources(yoke_linalg PRIVATE cuda_kernels.cpp cuda_trsm.cu)
endif()
