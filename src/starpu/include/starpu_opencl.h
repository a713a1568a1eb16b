#pragma once

/** @file
 * For OpenCL functions. It is empty in a build without OpenCL, and under nvcc. */

#include <starpu_util.h>

#if defined(STARPU_USE_OPENCL) && !defined(__CUDACC__)
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

YOKE_STARPU_BEGIN

/** One program, built for each device. */
struct starpu_opencl_program {
    cl_program programs[STARPU_MAXOPENCLDEVS];
};

/** Looks for the file as it is named, then under `STARPU_OPENCL_PROGRAM_DIR`. With no device, it is not read. */
int starpu_opencl_load_opencl_from_file(const char* path, struct starpu_opencl_program* program, const char* options);
int starpu_opencl_load_opencl_from_string(const char* source, struct starpu_opencl_program* program,
                                          const char* options);
int starpu_opencl_unload_opencl(struct starpu_opencl_program* program);

/** Gives a kernel and the calling task's queue. These three return an OpenCL status. */
int starpu_opencl_load_kernel(cl_kernel* kernel, cl_command_queue* queue, struct starpu_opencl_program* program,
                              const char* name, int devid);
int starpu_opencl_release_kernel(cl_kernel kernel);
/** Fails the calling task if the command ends badly. */
int starpu_opencl_collect_stats(cl_event event);
/** Takes pairs of a size and a pointer, up to a size of 0, and gives the number of arguments that it set. */
int starpu_opencl_set_kernel_args(cl_int* status, cl_kernel* kernel, ...);

void starpu_opencl_get_context(int devid, cl_context* context);
void starpu_opencl_get_device(int devid, cl_device_id* device);
/** The calling task's queue on its own device; otherwise one that is kept for the program. */
void starpu_opencl_get_queue(int devid, cl_command_queue* queue);
void starpu_opencl_get_current_context(cl_context* context);
void starpu_opencl_get_current_queue(cl_command_queue* queue);

YOKE_STARPU_END

#define STARPU_OPENCL_REPORT_ERROR_WITH_MSG(message, status)                                                           \
    yoke_starpu_abort(__FILE__, __LINE__, "OpenCL error", "%d %s", (int)(status), message)
#define STARPU_OPENCL_REPORT_ERROR(status) STARPU_OPENCL_REPORT_ERROR_WITH_MSG("", status)
#endif
