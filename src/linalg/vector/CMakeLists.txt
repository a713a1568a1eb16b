target_sources(yoke_linalg PRIVATE axpy.cpp blocks.cpp cpu_kernels.cpp scan.cpp)
if(YOKE_CUDA)
    target_sources(yoke_linalg PRIVATE cuda_kernels.cu)
endif()
