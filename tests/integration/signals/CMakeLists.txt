yoke_test(signals_test matrix_market_test.cpp)
target_link_libraries(signals_test PRIVATE yoke::linalg fmt::fmt)
