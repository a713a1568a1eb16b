yoke_test(dense_test cholesky_test.cpp)
target_link_libraries(dense_test PRIVATE yoke::linalg yoke_blas)
