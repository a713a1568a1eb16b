# The problems are compiled once, and optimized. The programs only call them.
add_library(yoke_dense_problems STATIC problem.cpp)
target_include_directories(yoke_dense_problems PUBLIC ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(yoke_dense_problems PUBLIC yoke_example_support yoke::linalg)
target_compile_options(yoke_dense_problems PRIVATE $<$<CONFIG:Release>:-O1>)
yoke_warnings(yoke_dense_problems)

foreach(name cholesky custom_scheduler gemm lu)
    yoke_example(${name} ../${name}.cpp)
    target_link_libraries(${name} PRIVATE yoke_dense_problems)
endforeach()
foreach(name cholesky gemm lu)
    yoke_compile_quickly(${name})
endforeach()

# One example is installed, to try an installation with.
yoke_program(yoke-cholesky $<TARGET_OBJECTS:cholesky>)
target_link_libraries(yoke-cholesky PRIVATE yoke_dense_problems)
set_target_properties(yoke-cholesky PROPERTIES LINKER_LANGUAGE CXX)
yoke_install_program(yoke-cholesky)

if(YOKE_CUDA)
    target_compile_definitions(gemm PRIVATE EXAMPLE_HAS_CUDA)
    target_link_libraries(gemm PRIVATE yoke::cuda)
endif()
