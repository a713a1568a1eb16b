yoke_library(yoke data/blocks.cpp)
target_include_directories(yoke
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/backends)
target_link_libraries(yoke PUBLIC Threads::Threads PRIVATE fmt::fmt)
