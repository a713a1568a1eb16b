if(YOKE_OPENCL)
    yoke_test(opencl_test device_test.cpp driver.cpp program_test.cpp)
    target_link_libraries(opencl_test PRIVATE yoke::opencl yoke::linalg ${CMAKE_DL_LIBS})
endif()
