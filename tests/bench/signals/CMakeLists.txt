bench_program(matrix_market)
target_link_libraries(bench_matrix_market PRIVATE yoke::linalg)
yoke_compile_quickly(bench_matrix_market)
bench_smoke_test(matrix_market --entries 2000)
