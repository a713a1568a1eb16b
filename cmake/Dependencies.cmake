# The libraries that Yoke uses. All come from the system; nothing is downloaded.
# What pkg-config finds goes to the cache, so it has a prefix that no parent project would use.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(yoke_hwloc REQUIRED IMPORTED_TARGET hwloc>=2.0)

# Debian ships LAPACKE on its own; other builds of OpenBLAS contain it.
pkg_check_modules(yoke_openblas REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(yoke_lapacke QUIET IMPORTED_TARGET lapacke)
add_library(yoke_blas INTERFACE IMPORTED)
target_link_libraries(yoke_blas INTERFACE PkgConfig::yoke_openblas $<TARGET_NAME_IF_EXISTS:PkgConfig::yoke_lapacke>)

if(YOKE_BUILD_EXAMPLES OR YOKE_BUILD_TESTS)
    find_package(CLI11 REQUIRED)
endif()

if(YOKE_BUILD_TESTS)
    find_package(GTest REQUIRED CONFIG)
    include(GoogleTest)
endif()
