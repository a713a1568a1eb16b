#include "driver.hpp"

#include <dlfcn.h>

#include <cstring>
#include <mutex>

using yoke::test::driver;

yoke::test::Driver& yoke::test::driver() {
    static Driver instance;
    return instance;
}

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

// A program's own definitions come before those of the libraries that it loads.
extern "C" {

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id* platforms, cl_uint* num_platforms) {
    ++driver().platform_listings;
    return REAL(clGetPlatformIDs)(num_entries, platforms, num_platforms);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size, void* param_value,
                       size_t* param_value_size_ret) {
    const auto found = driver().answers.find(param_name);
    if (found == driver().answers.end()) {
        return REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value, param_value_size_ret);
    }
    if (found->second.empty()) return CL_INVALID_VALUE;
    if (param_value) std::memcpy(param_value, found->second.data(), found->second.size());
    if (param_value_size_ret) *param_value_size_ret = found->second.size();
    return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                                     cl_int* errcode_ret) {
    ++driver().compilations;
    return REAL(clCreateProgramWithSource)(context, count, strings, lengths, errcode_ret);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info param_name, size_t param_value_size, void* param_value,
                        size_t* param_value_size_ret) {
    if (param_name == CL_PROGRAM_BINARIES && driver().withholds_binaries) return CL_OUT_OF_HOST_MEMORY;
    return REAL(clGetProgramInfo)(program, param_name, param_value_size, param_value, param_value_size_ret);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices, const cl_device_id* device_list,
                                     const size_t* lengths, const unsigned char** binaries, cl_int* binary_status,
                                     cl_int* errcode_ret) {
    if (!driver().refuses_binaries) {
        return REAL(clCreateProgramWithBinary)(context, num_devices, device_list, lengths, binaries, binary_status,
                                               errcode_ret);
    }
    *errcode_ret = CL_INVALID_BINARY;
    return nullptr;
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write, size_t offset,
                            size_t size, const void* ptr, cl_uint num_events_in_wait_list,
                            const cl_event* event_wait_list, cl_event* event) {
    static std::mutex mutex;
    if (const std::scoped_lock lock{mutex}; blocking_write == CL_FALSE)
        driver().uploaders[buffer].insert(command_queue);
    return REAL(clEnqueueWriteBuffer)(command_queue, buffer, blocking_write, offset, size, ptr, num_events_in_wait_list,
                                      event_wait_list, event);
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
    const cl_int status = REAL(clGetEventInfo)(event, param_name, param_value_size, param_value, param_value_size_ret);
    const auto fails = [&] {
        cl_command_type type = 0;
        return driver().fails_events ||
               (driver().fails_only &&
                REAL(clGetEventInfo)(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr) == CL_SUCCESS &&
                driver().fails_only == type);
    };
    if (param_name == CL_EVENT_COMMAND_EXECUTION_STATUS && fails()) {
        if (auto& progress = *static_cast<cl_int*>(param_value); progress == CL_COMPLETE)
            progress = CL_OUT_OF_RESOURCES;
    }
    return status;
}
}
