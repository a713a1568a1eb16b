if(NOT YOKE_MPI)
    return()
endif()

add_library(yoke_mpi_problem STATIC problem.cpp)
target_include_directories(yoke_mpi_problem PUBLIC ..)
target_link_libraries(yoke_mpi_problem PUBLIC yoke_dense_problems yoke::mpi_linalg)
yoke_warnings(yoke_mpi_problem)

foreach(name cholesky lu gemm)
    yoke_program(mpi_${name} ${name}.cpp)
    target_link_libraries(mpi_${name} PRIVATE yoke_mpi_problem)
    yoke_compile_quickly(mpi_${name})
endforeach()
