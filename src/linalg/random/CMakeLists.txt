# Philox comes from Random123, or else from cuRAND's headers. The numbers are the same.
find_path(YOKE_RANDOM123_DIR Random123/philox.h)
if(NOT YOKE_RANDOM123_DIR AND NOT YOKE_CUDA)
    set(YOKE_RANDOM OFF CACHE INTERNAL "")
    message(STATUS "Yoke: random fills: OFF (they need Random123 or CUDA)")
    return()
endif()
set(YOKE_RANDOM ON CACHE INTERNAL "")

if(YOKE_RANDOM123_DIR)
    target_include_directories(yoke_linalg SYSTEM PRIVATE ${YOKE_RANDOM123_DIR})
    set_source_files_properties(cpu_kernel.cpp cuda_kernel.cu TARGET_DIRECTORY yoke_linalg PROPERTIES
        COMPILE_DEFINITIONS YOKE_LINALG_RANDOM123)
endif()

# Fused multiply-adds would make the numbers differ between processors. Setting errno would keep sqrt from vectorizing.
target_sources(yoke_linalg PRIVATE random.cpp cpu_kernel.cpp)
set_source_files_properties(cpu_kernel.cpp TARGET_DIRECTORY yoke_linalg PROPERTIES
    COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno")
if(YOKE_CUDA)
    target_sources(yoke_linalg PRIVATE cuda_kernel.cu)
    set_source_files_properties(cuda_kernel.cu TARGET_DIRECTORY yoke_linalg PROPERTIES
        COMPILE_OPTIONS "--fmad=false;--expt-relaxed-constexpr")
endif()
