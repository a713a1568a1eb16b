# A project that embeds Yoke from YOKE_FOLDER or YOKE_URL, and checks that this leaves its own settings alone.
cmake_minimum_required(VERSION 3.25)
project(parent VERSION 2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)

# Every variable of CMake's and every cache entry, as name=value.
function(list_settings result)
    get_directory_property(names VARIABLES)
    list(FILTER names INCLUDE REGEX "^(CMAKE|CPACK|BUILD)_")
    get_directory_property(cached CACHE_VARIABLES)
    foreach(name IN LISTS names cached)
        string(REPLACE ";" " " value "${${name}}")
        list(APPEND settings "${name}=${value}")
    endforeach()
    set(${result} "${settings}" PARENT_SCOPE)
endfunction()

function(check_target_names folder)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    list(FILTER targets EXCLUDE REGEX "^yoke($|_)")
    if(targets)
        message(SEND_ERROR "These names could clash with the parent's: ${targets}")
    endif()
    get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
    foreach(child IN LISTS children)
        check_target_names(${child})
    endforeach()
endfunction()

include(FetchContent)
list_settings(before)
if(YOKE_URL)
    FetchContent_Declare(yoke GIT_REPOSITORY ${YOKE_URL} GIT_TAG main)
    FetchContent_MakeAvailable(yoke)
else()
    add_subdirectory(${YOKE_FOLDER} _deps/yoke-build) # where the other way builds it
endif()
list_settings(after)

set(changed "${before}")
list(REMOVE_ITEM changed ${after})
# Looking for tools, languages and folders adds entries; nothing else may.
list(REMOVE_ITEM after ${before})
list(FILTER after INCLUDE REGEX "^(CMAKE|CPACK|BUILD)_")
list(FILTER after EXCLUDE REGEX "^CMAKE_(HAVE_|CUDA_|INSTALL_[A-Z]+DIR=)")
if(changed OR after)
    message(SEND_ERROR "Yoke changed [${changed}], and set [${after}]")
endif()
check_target_names(${yoke_SOURCE_DIR})

enable_testing()
add_subdirectory(../consumer consumer)
