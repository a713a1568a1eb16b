#include <yoke/opencl.hpp>

#include <fmt/format.h>

namespace yoke::opencl {
namespace {

/// OpenCL has no call that names an error.
std::string_view name_of(cl_int status) {
#define YOKE_NAME(error)                                                                                               \
    case error: return #error
    switch (status) {
        YOKE_NAME(CL_BUILD_PROGRAM_FAILURE);
        YOKE_NAME(CL_DEVICE_NOT_AVAILABLE);
        YOKE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        YOKE_NAME(CL_INVALID_ARG_INDEX);
        YOKE_NAME(CL_INVALID_ARG_SIZE);
        YOKE_NAME(CL_INVALID_ARG_VALUE);
        YOKE_NAME(CL_INVALID_BUFFER_SIZE);
        YOKE_NAME(CL_INVALID_BUILD_OPTIONS);
        YOKE_NAME(CL_INVALID_COMMAND_QUEUE);
        YOKE_NAME(CL_INVALID_CONTEXT);
        YOKE_NAME(CL_INVALID_DEVICE);
        YOKE_NAME(CL_INVALID_EVENT);
        YOKE_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
        YOKE_NAME(CL_INVALID_KERNEL);
        YOKE_NAME(CL_INVALID_KERNEL_ARGS);
        YOKE_NAME(CL_INVALID_KERNEL_NAME);
        YOKE_NAME(CL_INVALID_MEM_OBJECT);
        YOKE_NAME(CL_INVALID_OPERATION);
        YOKE_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
        YOKE_NAME(CL_INVALID_VALUE);
        YOKE_NAME(CL_INVALID_WORK_DIMENSION);
        YOKE_NAME(CL_INVALID_WORK_GROUP_SIZE);
        YOKE_NAME(CL_INVALID_WORK_ITEM_SIZE);
        YOKE_NAME(CL_MEM_COPY_OVERLAP);
        YOKE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        YOKE_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
        YOKE_NAME(CL_OUT_OF_HOST_MEMORY);
        YOKE_NAME(CL_OUT_OF_RESOURCES);
    default: return "error";
    }
#undef YOKE_NAME
}

} // namespace

void check(cl_int status, std::string_view action) {
    if (status != CL_SUCCESS) throw DeviceError{fmt::format("{} failed: {} ({})", action, name_of(status), status)};
}

} // namespace yoke::opencl
