add_library(yoke_example_support STATIC support/options.cpp support/report.cpp support/host.cpp support/progress.cpp)
target_link_libraries(yoke_example_support PUBLIC yoke::yoke fmt::fmt PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
yoke_compile_quickly(yoke_example_support)
yoke_warnings(yoke_example_support)

function(yoke_example name)
    yoke_program(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE yoke_example_support yoke::linalg)
endfunction()

add_subdirectory(dense)
add_subdirectory(mpi)
yoke_example(scan scan.cpp) # its serial reference is timed, so it is optimized
target_link_libraries(scan PRIVATE yoke::upmem)
foreach(name axpy cg spmv)
    yoke_example(${name} ${name}.cpp)
    yoke_compile_quickly(${name})
endforeach()
yoke_program(custom_layout custom_layout.cpp)

yoke_example(dft dft.cpp)
yoke_compile_quickly(dft)
if(YOKE_OPENACC)
    target_compile_definitions(dft PRIVATE EXAMPLE_HAS_OPENACC)
    target_link_libraries(dft PRIVATE yoke::linalg_openacc)
endif()

if(YOKE_RANDOM)
    yoke_example(langevin langevin.cpp)
    if(YOKE_CUDA) # its loop runs on GPUs if nvcc compiles it
        set_source_files_properties(langevin.cpp PROPERTIES LANGUAGE CUDA)
        target_link_libraries(langevin PRIVATE yoke::cuda)
    endif()
endif()
