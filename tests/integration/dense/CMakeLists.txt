yoke_test(dense_test cholesky_test.cpp gemm_test.cpp lu_test.cpp support.cpp)
target_link_libraries(dense_test PRIVATE yoke::linalg yoke_blas)

function(dense_example_test name)
    add_test(NAME Example.${name} COMMAND ${ARGN} --tile 48 --json)
    set_tests_properties(Example.${name} PROPERTIES
        TIMEOUT 300 LABELS integration/dense ENVIRONMENT "YOKE_CACHE_DIR=;YOKE_NUM_SIM=1")
endfunction()

if(YOKE_BUILD_EXAMPLES)
    dense_example_test(gemm gemm --rows 70 --cols 130 --inner 100 --op-a adjoint --beta 2 --precision complex-float)
    dense_example_test(cholesky_upper cholesky --size 200 --upper --precision complex-double)
    dense_example_test(lu lu --size 200)
    dense_example_test(lu_unpivoted lu --size 200 --no-pivoting --precision float)
    foreach(name gemm cholesky lu)
        dense_example_test(${name}_empty ${name} --size 0)
        dense_example_test(${name}_single ${name} --size 1)
    endforeach()
endif()
