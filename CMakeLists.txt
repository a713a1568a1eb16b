cmake_minimum_required(VERSION 3.25)
project(yoke VERSION 0.1.0 DESCRIPTION "A task runtime for heterogeneous machines" LANGUAGES CXX)

option(YOKE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(YOKE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Targets.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.0)

add_subdirectory(src)
add_subdirectory(backends)
