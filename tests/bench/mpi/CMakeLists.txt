if(NOT YOKE_MPI OR NOT YOKE_BUILD_EXAMPLES)
    return()
endif()

pkg_search_module(starpu_mpi QUIET IMPORTED_TARGET starpumpi-1.4)
find_library(scalapack_library NAMES scalapack-openmpi scalapack)

yoke_program(bench_mpi cholesky.cpp main.cpp overheads.cpp)
target_link_libraries(bench_mpi PRIVATE yoke_mpi_problem yoke_blas)
target_compile_definitions(bench_mpi PRIVATE
    BENCH_HAS_STARPU_MPI=$<BOOL:${starpu_mpi_FOUND}> BENCH_HAS_SCALAPACK=$<BOOL:${scalapack_library}>)
if(starpu_mpi_FOUND)
    target_sources(bench_mpi PRIVATE peer_starpu.cpp)
    target_link_libraries(bench_mpi PRIVATE PkgConfig::starpu_mpi)
endif()
if(scalapack_library)
    target_sources(bench_mpi PRIVATE peer_scalapack.cpp)
    target_link_libraries(bench_mpi PRIVATE ${scalapack_library})
endif()

yoke_mpi_test(bench 2 bench_mpi --size 300 --tiles 64 --contenders Yoke --rounds 100 --played 40)
set_tests_properties(Mpi.bench PROPERTIES LABELS bench)
