#include "codelet.hpp"
#include "devices.hpp"

#include <yoke/opencl.hpp>

#include <filesystem>

namespace yoke::starpu {
namespace {

struct OpenclDevice {
    cl_context context = nullptr;
    cl_device_id id = nullptr;
    cl_command_queue spare_queue = nullptr; ///< For the program, outside its tasks.
};
constinit std::array<OpenclDevice, STARPU_MAXOPENCLDEVS> opencl_devices;

/// StarPU's kernels expect a buffer that starts at each array, and Yoke keeps all of a handle's in one.
class SubBuffers {
public:
    SubBuffers() = default;
    SubBuffers(const SubBuffers&) = delete;
    SubBuffers& operator=(const SubBuffers&) = delete;
    /// The driver keeps a buffer until the commands that use it have ended.
    ~SubBuffers() {
        for (const Made& made : made_) clReleaseMemObject(made.buffer);
    }

    cl_mem at(opencl::Context& device, std::byte* address, std::size_t bytes) {
        if (bytes == 0) return nullptr;
        if (const auto known = std::ranges::find(made_, address, &Made::address); known != made_.end())
            return known->buffer;
        const opencl::Location location = device.locate(address);
        const cl_buffer_region region{location.offset, bytes};
        cl_int status = CL_SUCCESS;
        cl_mem buffer = clCreateSubBuffer(location.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
        // Yoke aligns to 256 bytes, and a device may ask for more.
        const bool is_copy = status == CL_MISALIGNED_SUB_BUFFER_OFFSET;
        if (is_copy) buffer = clCreateBuffer(device.context(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
        opencl::check(status, "making a buffer for a task's data");
        made_.push_back({address, buffer, is_copy ? bytes : 0});
        if (is_copy) copy(device, location, {buffer}, bytes);
        return buffer;
    }

    /// Call it behind the task's work, for each array that it writes. Another queue may be reading the rest.
    void copy_back(opencl::Context& device, const std::byte* address) const {
        for (const Made& made : made_) {
            if (made.copied_bytes == 0 || made.address != address) continue;
            copy(device, {made.buffer}, device.locate(made.address), made.copied_bytes);
        }
    }

private:
    static void copy(opencl::Context& device, opencl::Location from, opencl::Location to, std::size_t bytes) {
        cl_event copied = nullptr;
        opencl::check(clEnqueueCopyBuffer(device.queue(), from.buffer, to.buffer, from.offset, to.offset, bytes, 0,
                                          nullptr, &copied));
        device.watch(copied);
        clReleaseEvent(copied);
    }

    struct Made {
        std::byte* address;
        cl_mem buffer;
        std::size_t copied_bytes; ///< 0 for a true sub-buffer.
    };
    std::vector<Made> made_;
};

struct OpenclBodies {
    template <std::size_t I>
    static void run(Call& call, AnyViews views, opencl::Context& device) {
        Frame frame{call.task};
        frame.opencl = &device;
        const starpu_codelet& codelet = *call.task->cl;
        if ((codelet.opencl_flags[I] & STARPU_OPENCL_ASYNC) == 0) opencl::check(clFinish(device.queue()));
        SubBuffers buffers;
        run_function(frame, call, functions_of(codelet, STARPU_OPENCL_WORKER)[I], views,
                     [&](std::byte* address, std::size_t bytes) {
                         return reinterpret_cast<std::uintptr_t>(buffers.at(device, address, bytes));
                     });
        for (unsigned index = 0; index < call.buffers; ++index) {
            if (!call.is_method && mode_of(STARPU_TASK_GET_MODE(call.task, index)) == Mode::read) continue;
            for (std::size_t part = 0; part < views[index].layout<InterfaceLayout>().arrays.size(); ++part)
                buffers.copy_back(device, views[index].part(part));
        }
    }
};

opencl::Context* current_device() {
    return Frame::current() ? static_cast<opencl::Context*>(Frame::current()->opencl) : nullptr;
}

std::size_t current_number() {
    STARPU_ASSERT_MSG(current_device(), "only an OpenCL function of a codelet has a current device");
    return static_cast<std::size_t>(starpu_worker_get_devid(starpu_worker_get_id()));
}

OpenclDevice& numbered(int devid) {
    STARPU_ASSERT_MSG(devid >= 0 && std::cmp_less(devid, starpu_opencl_worker_get_count()),
                      "there is no OpenCL device %d", devid);
    return opencl_devices[static_cast<std::size_t>(devid)];
}

/// Calls `visit(number, context)` on each device, and rethrows the first exception.
void on_each_device(const std::function<void(std::size_t, opencl::Context&)>& visit) {
    std::mutex mutex;
    std::exception_ptr failure;
    auto call = [&] {
        try {
            visit(current_number(), *current_device());
        } catch (...) {
            const std::scoped_lock lock{mutex};
            if (!failure) failure = std::current_exception();
        }
    };
    refuse_inside_task("loading an OpenCL program");
    starpu_execute_on_each_worker([](void* erased) { (*static_cast<decltype(call)*>(erased))(); }, &call,
                                  STARPU_OPENCL);
    if (failure) std::rethrow_exception(failure);
}

/// Yoke owns the programs, and keeps them in its cache.
int load_program(starpu_opencl_program& loaded, const std::function<opencl::Program()>& make) {
    loaded = {};
    return status_of([&] {
        if (starpu_opencl_worker_get_count() == 0) return;
        const opencl::Program program = make();
        on_each_device(
            [&](std::size_t number, opencl::Context& device) { loaded.programs[number] = device.program(program); });
    });
}

} // namespace

void add_opencl_bodies(DynamicCodelet<Call>& codelet, std::size_t count) {
    add_bodies<opencl::Target, OpenclBodies>(codelet, count);
}

void open_opencl() {
    if (starpu_opencl_worker_get_count() > opencl_devices.size()) {
        throw ConfigError{"there are more OpenCL devices than STARPU_MAXOPENCLDEVS; set STARPU_NOPENCL"};
    }
    on_each_device([](std::size_t number, opencl::Context& device) {
        cl_int status = CL_SUCCESS;
        opencl_devices[number] = {device.context(), device.device(),
                                  clCreateCommandQueue(device.context(), device.device(), 0, &status)};
        opencl::check(status, "making a queue");
    });
}

void close_opencl() {
    for (OpenclDevice& device : opencl_devices) {
        if (device.spare_queue) clReleaseCommandQueue(device.spare_queue);
        device = {};
    }
}

} // namespace yoke::starpu

using namespace yoke;
using namespace yoke::starpu;

int starpu_opencl_load_opencl_from_string(const char* source, starpu_opencl_program* program, const char* options) {
    return load_program(*program, [&] { return opencl::Program{source, options ? options : ""}; });
}

int starpu_opencl_load_opencl_from_file(const char* path, starpu_opencl_program* program, const char* options) {
    return load_program(*program, [&] {
        std::filesystem::path file = path;
        const char* directory = std::getenv("STARPU_OPENCL_PROGRAM_DIR");
        if (directory && !exists(file)) file = directory / file;
        // Not every driver takes a quoted path, so a folder with a space in it is left out.
        const std::string folder = absolute(file).parent_path().string();
        const std::string includes = folder.find(' ') == std::string::npos ? " -I " + folder : "";
        return opencl::Program::from_file(file.string(), (options ? options : "") + includes);
    });
}

int starpu_opencl_unload_opencl(starpu_opencl_program* program) {
    *program = {};
    return 0;
}

int starpu_opencl_load_kernel(cl_kernel* kernel, cl_command_queue* queue, starpu_opencl_program* program,
                              const char* name, int devid) {
    starpu_opencl_get_queue(devid, queue);
    cl_int status = CL_SUCCESS;
    *kernel = clCreateKernel(program->programs[devid], name, &status);
    return status;
}

int starpu_opencl_release_kernel(cl_kernel kernel) {
    return clReleaseKernel(kernel);
}

int starpu_opencl_collect_stats(cl_event event) {
    if (current_device()) or_abort([&] { current_device()->watch(event); });
    return CL_SUCCESS;
}

int starpu_opencl_set_kernel_args(cl_int* status, cl_kernel* kernel, ...) {
    std::va_list arguments;
    va_start(arguments, kernel);
    cl_uint count = 0;
    *status = CL_SUCCESS;
    // Programs end the list with a plain 0, so only the width of an `int` is certain.
    while (const auto size = va_arg(arguments, unsigned)) {
        *status = clSetKernelArg(*kernel, count, size, va_arg(arguments, void*));
        if (*status != CL_SUCCESS) break;
        ++count;
    }
    va_end(arguments);
    return static_cast<int>(count);
}

void starpu_opencl_get_context(int devid, cl_context* context) {
    *context = numbered(devid).context;
}

void starpu_opencl_get_device(int devid, cl_device_id* device) {
    *device = numbered(devid).id;
}

void starpu_opencl_get_queue(int devid, cl_command_queue* queue) {
    const bool is_own = current_device() && std::cmp_equal(current_number(), devid);
    *queue = is_own ? current_device()->queue() : numbered(devid).spare_queue;
}

void starpu_opencl_get_current_context(cl_context* context) {
    starpu_opencl_get_context(static_cast<int>(current_number()), context);
}

void starpu_opencl_get_current_queue(cl_command_queue* queue) {
    starpu_opencl_get_queue(static_cast<int>(current_number()), queue);
}
