target_sources(yoke_linalg PRIVATE sparse_matrix.cpp spmv.cpp spmv_cpu.cpp tiling.cpp)
if(YOKE_CUDA)
    target_sources(yoke_linalg PRIVATE spmv_cuda.cu)
endif()
