add_library(yoke_example_support STATIC support/options.cpp support/report.cpp support/host.cpp support/progress.cpp)
target_link_libraries(yoke_example_support PUBLIC yoke::yoke fmt::fmt PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
yoke_compile_quickly(yoke_example_support)
yoke_warnings(yoke_example_support)

function(yoke_example name)
    yoke_program(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE yoke_example_support yoke::linalg)
endfunction()

yoke_example(cholesky cholesky.cpp)
yoke_example(custom_scheduler custom_scheduler.cpp)
yoke_program(custom_layout custom_layout.cpp)
