# The libraries that Yoke uses. All come from the system; nothing is downloaded.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.0)

# Debian ships LAPACKE on its own; other builds of OpenBLAS contain it.
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(lapacke QUIET IMPORTED_TARGET lapacke)
add_library(yoke_blas INTERFACE IMPORTED)
target_link_libraries(yoke_blas INTERFACE PkgConfig::openblas $<TARGET_NAME_IF_EXISTS:PkgConfig::lapacke>)

if(YOKE_BUILD_EXAMPLES OR YOKE_BUILD_TESTS)
    find_package(CLI11 REQUIRED)
    find_package(nlohmann_json REQUIRED)
endif()

if(YOKE_BUILD_TESTS)
    find_package(GTest REQUIRED CONFIG)
    include(GoogleTest)
endif()
