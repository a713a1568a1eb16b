#include "context.hpp"

#include "describe.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::opencl {
namespace {

std::array<std::size_t, 3> in_whole_groups(const Grid& grid) {
    std::array items = grid.items.sizes;
    for (std::size_t axis = 0; axis < items.size(); ++axis) {
        const std::size_t step = grid.group.sizes[axis];
        if (step == 0) throw UsageError{"an OpenCL work-group cannot be empty"};
        // The driver reads only as many of the group's sizes as the grid has.
        if (step > 1 && axis >= grid.items.dimensions) {
            throw UsageError{"an OpenCL work-group cannot have more dimensions than its grid"};
        }
        items[axis] = (items[axis] + step - 1) / step * step;
    }
    return items;
}

} // namespace

Resources::Resources(const cl::Device& device, std::string cache_directory)
    : compiler{Compiler::of(device)}, cache_directory{std::move(cache_directory)}, buffers{compiler.context(), device},
      uploads{open_queue(compiler.context(), device, CL_QUEUE_PROFILING_ENABLE)}, is_cpu{is_cpu_device(device)},
      fails_markers{is_nvidia_device(device)}, compute_units{ask<CL_DEVICE_MAX_COMPUTE_UNITS>(device)} {}

const BuiltProgram& QueueContext::build(const Program& program) {
    return resources_->compiler.build(program, resources_->cache_directory);
}

QueueContext::Instance& QueueContext::instance_of(const Kernel& kernel) {
    const std::string& name = kernel.name.text();
    const std::tuple key{&name, &kernel.program.source(), &kernel.program.options()};
    if (const auto found = instances_.find(key); found != instances_.end()) return found->second;

    const BuiltProgram& built = build(kernel.program);
    Instance instance{.parameters = parameters_of(name, built.kernels)};
    instance.kernel = create<cl::Kernel>("creating an OpenCL kernel", built.program, name.c_str());
    check(instance.kernel.getWorkGroupInfo(resources_->compiler.device(), CL_KERNEL_WORK_GROUP_SIZE,
                                           &instance.largest_group));
    return instances_.emplace(key, std::move(instance)).first->second;
}

cl_int QueueContext::set_arguments(Instance& instance, std::span<const Argument> arguments) const {
    const std::uint64_t generation = resources_->buffers.generation();
    if (std::exchange(instance.generation, generation) != generation) instance.arrays.clear();
    instance.arrays.resize(arguments.size());

    cl_uint index = 0;
    cl_int status = CL_SUCCESS;
    const auto set = [&](std::size_t bytes, const void* value, bool is_new = true) {
        if (is_new && status == CL_SUCCESS) status = clSetKernelArg(instance.kernel(), index, bytes, value);
        ++index;
    };
    for (std::size_t position = 0; position < arguments.size() && status == CL_SUCCESS; ++position) {
        const Argument& argument = arguments[position];
        switch (argument.form) {
        case Argument::Form::value: set(argument.bytes, argument.address); break;
        case Argument::Form::local: set(std::max<std::size_t>(argument.bytes, 1), nullptr); break;
        case Argument::Form::buffer: set(sizeof(cl_mem), &argument.address); break;
        case Argument::Form::array:
        case Argument::Form::const_array:
            const Location location = locate(argument.address);
            const cl_ulong offset = location.offset;
            const auto last = std::exchange(instance.arrays[position], location);
            set(sizeof(cl_mem), &location.buffer, !last || last->buffer != location.buffer);
            set(sizeof(offset), &offset, !last || last->offset != offset);
        }
    }
    if (status != CL_SUCCESS) instance.arrays.clear();
    return status;
}

void QueueContext::enqueue(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) {
    Instance& instance = instance_of(kernel);
    check_arguments(kernel.name.text(), instance.parameters, arguments);

    if (std::ranges::count(grid.items.sizes, 0) > 0) return;
    const std::array items = in_whole_groups(grid);

    cl_int status = set_arguments(instance, arguments);
    if (status == CL_SUCCESS) {
        const std::shared_ptr<cl::Event> timer = std::move(timer_);
        status = clEnqueueNDRangeKernel(queue_, instance.kernel(), grid.items.dimensions, nullptr, items.data(),
                                        grid.group.dimensions > 0 ? grid.group.sizes.data() : nullptr, 0, nullptr,
                                        timer ? &(*timer)() : watch_next());
        if (timer) watched_.push_back(*timer);
    }
    if (status != CL_SUCCESS) check(status, fmt::format("launching the OpenCL kernel '{}'", kernel.name.text()));
}

void* QueueContext::workspace(std::size_t bytes) {
    DeviceBuffers& buffers = resources_->buffers;
    return workspace_.take(bytes, [&](std::size_t size) { return Block{buffers.allocate(size), {&buffers}}; });
}

} // namespace yoke::opencl
