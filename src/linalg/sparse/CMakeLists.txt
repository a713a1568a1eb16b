target_sources(yoke_linalg PRIVATE cg.cpp cg_cpu.cpp cg_iteration.cpp sparse_matrix.cpp spmv.cpp spmv_cpu.cpp tiling.cpp)
if(YOKE_CUDA)
    target_sources(yoke_linalg PRIVATE cg_cuda.cu spmv_cuda.cu)
endif()
