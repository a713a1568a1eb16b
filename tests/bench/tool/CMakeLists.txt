if(NOT YOKE_BUILD_TOOL)
    return()
endif()

bench_program(tool)
add_dependencies(bench_tool yoke_cli)
yoke_compile_quickly(bench_tool)
target_include_directories(bench_tool PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(bench_tool PRIVATE
    BENCH_YOKE="$<TARGET_FILE:yoke_cli>" BENCH_TESTS="${PROJECT_SOURCE_DIR}/tests"
    BENCH_CHROMIUM="$<$<BOOL:${YOKE_CHROMIUM}>:${YOKE_CHROMIUM}>")
bench_smoke_test(tool --tasks 1000)
