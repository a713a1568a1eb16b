# The Debian package. One that needs CUDA's libraries has a name of its own.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "/build[^/]*/")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The Yoke authors")
set(CPACK_PACKAGE_DESCRIPTION "\
Programs register data and submit tasks. Yoke infers their order, picks the
workers and moves the data. This package has the libraries, their headers,
the programs and the manual.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # for packages that depend on this one

# What it takes to compile a program, which one that is only run does without.
set(recommended "g++ | c++-compiler" pkgconf libhwloc-dev)
if(YOKE_OPENCL)
    list(APPEND recommended ocl-icd-opencl-dev)
endif()
if(YOKE_MPI)
    list(APPEND recommended mpi-default-dev)
endif()
if(YOKE_CUDA)
    set(CPACK_DEBIAN_PACKAGE_NAME yoke-cuda)
    set(CPACK_DEBIAN_PACKAGE_PROVIDES yoke)
    set(CPACK_DEBIAN_PACKAGE_CONFLICTS yoke)
    set(CPACK_DEBIAN_PACKAGE_REPLACES yoke)
    # It cannot be a dependency, as toolkits are often installed without dpkg.
    list(APPEND recommended cuda-libraries-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
endif()
list(JOIN recommended ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)

include(CPack)
